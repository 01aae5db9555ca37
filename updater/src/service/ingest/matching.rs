//! Matches the items of a wave's readings against the database, and stores those that are new or changed.

use shinchaku_rules::identity::{Change, Matching, Memory, Scheme, Standing, Verdict};
use shinchaku_shared::message::{Kind, Reading};

use super::case::{Case, Turn};
use super::writes::Writes;
use crate::service::entries::passes;
use crate::service::{Result, sources};
use crate::store::{Archive, EntryWrite, Tx};

pub(super) async fn store_entries<'a>(tx: &mut Tx, cases: &mut [Case<'a>], writes: &mut Writes<'a>) -> Result<()> {
    let mut read: Vec<(&'a Reading, &mut Case<'a>)> =
        cases.iter_mut().filter_map(|case| Some((case.reading()?, case))).collect();
    // A source with no entries has nothing to look up.
    let has_entries = |case: &Case<'_>| case.root.state.entries > 0;
    let remembering = read.iter().filter(|(_, case)| has_entries(case) && case.source.kind != Kind::Sitemap);
    let memories = tx.memories(remembering.map(|(_, case)| case.source.id).collect()).await?;
    let (nothing, mut matchings, mut wanted) = (Memory::default(), Vec::new(), Vec::new());
    for (reading, case) in &read {
        let (scheme, standing) = (scheme(case, reading), standing(case, reading));
        let memory = memories.get(&case.source.id).unwrap_or(&nothing);
        let matching = Matching::new(reading, memory, scheme, standing);
        wanted.extend(has_entries(case).then(|| (case.source.id, matching.wanted())));
        matchings.push((matching, memory));
    }
    let mut stored = tx.identities(&wanted).await?;
    for ((reading, case), (matching, memory)) in read.iter_mut().zip(matchings) {
        case.taken.known_until = tx.counters.last_cursor;
        let mut verdict = matching.decide(&stored.remove(&case.source.id).unwrap_or_default(), || tx.next_cursor());
        if let Some(archive) = case.target().state.archive {
            case.taken.reached_known = stop_at_known(&mut verdict, reading, archive);
        }
        case.taken.before = memory.marks();
        case.taken.after = verdict.memory.as_ref().unwrap_or(memory).marks();
        writes.memories.extend(verdict.memory.take().map(|memory| (case.source.id, memory)));
        take(case, reading, verdict, writes);
    }
    Ok(())
}

fn scheme(case: &Case<'_>, reading: &Reading) -> Scheme {
    match (case.source.kind, case.turn) {
        (_, Turn::Push { .. }) if matches!(reading.format.as_str(), "entries" | "mail") => Scheme::Pushed,
        (Kind::Sitemap, _) => Scheme::Sitemap,
        (Kind::Page, _) => Scheme::Page,
        (Kind::Feed | Kind::Push, _) => Scheme::Feed,
    }
}

fn standing(case: &Case<'_>, reading: &Reading) -> Standing {
    let state = &case.target().state;
    match case.turn {
        Turn::Push { .. } => Standing::Partial,
        // An archive page's target is gone by the time that a late report for it comes.
        _ if state.archive.is_some() || case.target().id != case.report.ticket.target => Standing::Archive,
        Turn::Stale | Turn::Overtaken | Turn::Late => Standing::Late,
        Turn::Current if state.read_with.is_some_and(|before| before != (case.options, reading.parser)) => {
            Standing::Reread
        }
        Turn::Current => Standing::Next { rested: state.rested },
    }
}

/// Leaves out what an archive page holds beyond the gap, and returns whether it reaches that far.
fn stop_at_known(verdict: &mut Verdict, reading: &Reading, archive: Archive) -> bool {
    let date = |index: usize| reading.items[index].published.or(reading.items[index].updated);
    let known = verdict.known.iter().filter(|(_, cursor)| *cursor <= archive.known_until).map(|(index, _)| *index);
    let (Some(first), newest) = (known.clone().min(), known.filter_map(date).max()) else { return false };
    verdict.writes.retain(|write| match (date(write.item), newest) {
        (Some(date), Some(newest)) if date != newest => date > newest || write.item < first,
        _ => write.item < first,
    });
    true
}

fn take<'a>(case: &mut Case<'a>, reading: &'a Reading, verdict: Verdict, writes: &mut Writes<'a>) {
    let filter = sources::filter(&case.source);
    let initial = !matches!(case.turn, Turn::Push { .. }) && !case.target().state.primed;
    let private = case.turn == Turn::Push { private: true };
    for write in verdict.writes {
        let item = &reading.items[write.item];
        let matched = passes(&filter, &item.title, &item.summary, &item.content);
        let is_new = write.change == Change::New;
        case.taken.new += u64::from(is_new);
        case.taken.matched += u64::from(is_new && matched);
        case.taken.updated += u64::from(write.change == Change::Edited);
        let (source, identity, change) = (case.source.id, write.identity, write.change);
        writes.entries.push(EntryWrite { source, item, identity, change, matched, initial, private });
    }
    case.root.state.entries += case.taken.new;
}
