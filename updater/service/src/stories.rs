//! Finding reprints. It is done behind the cursor, from when stories are first asked for, and deletes nothing.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use shinchaku_parser::plain_lines;
use shinchaku_records::Entry;
use shinchaku_rules::model::{Ids, SourceRow};
use shinchaku_rules::story::{Candidate, Facts, WINDOW};
use shinchaku_shared::ids::{Cursor, Digest};
use shinchaku_store as store;
use shinchaku_store::entries::EntryScan;
use shinchaku_store::{Db, Tx};

use crate::context::Context;
use crate::error::Result;

/// How many entries one transaction compares.
const STEP: usize = 100;
/// How many other entries are read for one key, and compared with one entry. A template's sentences are in very many.
const MOST_CANDIDATES: usize = 32;
/// A step adds about ten keys for each entry, and may delete twice as many.
const KEYS_FORGOTTEN_IN_A_STEP: usize = 20 * STEP;

/// Compares the entries that have not been compared yet, for at most `patience`, starting 30 days back the first time.
/// Returns the cursor up to which `story` is known, and whether that is the last that was stored when this began.
pub(crate) async fn catch_up(context: &Context, patience: Duration) -> Result<(Cursor, bool)> {
    let (began, mut db) = (Instant::now(), context.store.read().await?);
    let (last, mut progress) = (store::horizon(&mut db).await?, store::stories::progress(&mut db).await?);
    drop(db);
    loop {
        match progress {
            Some(done) if done >= last || began.elapsed() > patience => return Ok((done, done >= last)),
            _ => {}
        }
        let mut tx = context.store.write().await?;
        progress = Some(step(&mut tx).await?);
        tx.commit().await?;
    }
}

/// As [`catch_up`], if stories have ever been asked for.
pub(crate) async fn keep_up(context: &Context, patience: Duration) -> Result<()> {
    let is_wanted = store::stories::progress(&mut context.store.read().await?).await?.is_some();
    if is_wanted { catch_up(context, patience).await.map(drop) } else { Ok(()) }
}

/// Compares the next entries, and returns the cursor up to which all have been compared.
async fn step(tx: &mut Tx) -> Result<Cursor> {
    let oldest = tx.now - WINDOW;
    // No entry that was first seen since then has a lower cursor.
    let after = store::stories::progress(tx).await?.unwrap_or(Cursor(Ids::lowest_at(oldest) - 1));
    let scan = EntryScan { after, with_filtered: true, ..EntryScan::default() };
    let store::entries::Scanned { entries, continues_after } = store::entries::scan(tx, &scan, STEP).await?;
    let reached = match continues_after {
        Some(cursor) => cursor,
        None => store::horizon(tx).await?,
    };
    compare(tx, &entries).await?;
    store::stories::forget_keys(tx, oldest, KEYS_FORGOTTEN_IN_A_STEP).await?;
    store::stories::set_progress(tx, reached).await?;
    Ok(reached)
}

/// Compares entries ahead of their turn, because they are about to be announced.
pub(crate) async fn compare_now(tx: &mut Tx, cursors: &[Cursor]) -> Result<()> {
    step(tx).await?;
    for cursors in cursors.chunks(STEP) {
        let entries = store::entries::by_cursors(tx, cursors.to_vec()).await?;
        compare(tx, &entries).await?;
    }
    Ok(())
}

/// For an entry that has gained its article's text.
pub(crate) async fn compare_again(tx: &mut Tx, entry: &Entry) -> Result<()> {
    let was_compared = store::stories::progress(tx).await?.is_some_and(|progress| progress >= entry.cursor);
    if was_compared { compare(tx, std::slice::from_ref(entry)).await } else { Ok(()) }
}

/// Indexes entries, and joins each to the stories of the indexed entries that tell the same. It is safe to repeat.
async fn compare(tx: &mut Tx, entries: &[Entry]) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let mut candidates: HashMap<Cursor, Candidate> =
        entries.iter().map(|entry| (entry.cursor, candidate(entry))).collect();
    let keys: Vec<Vec<Digest>> = entries.iter().map(|entry| candidates[&entry.cursor].keys()).collect();
    let rows = entries
        .iter()
        .zip(&keys)
        .flat_map(|(entry, keys)| keys.iter().map(|key| (*key, entry.cursor, entry.first_seen)));
    store::stories::add_keys(tx, rows.collect()).await?;
    let distinct: BTreeSet<Digest> = keys.iter().flatten().copied().collect();
    let holders = store::stories::by_keys(tx, distinct.into_iter().collect(), MOST_CANDIDATES).await?;

    // Each pair is (later, earlier), so that an entry meets the earliest that tells its story first.
    let mut pairs = BTreeSet::new();
    for (entry, keys) in entries.iter().zip(&keys) {
        let others =
            likeliest(keys.iter().filter_map(|key| holders.get(key)).flatten().filter(|other| **other != entry.cursor));
        pairs.extend(others.into_iter().map(|other| (other.max(entry.cursor), other.min(entry.cursor))));
    }
    let paired: BTreeSet<Cursor> = pairs.iter().flat_map(|(later, earlier)| [*later, *earlier]).collect();
    let mut stories = HashMap::new();
    for entry in store::entries::by_cursors(tx, paired.into_iter().collect()).await? {
        stories.insert(entry.cursor, entry.story);
        candidates.entry(entry.cursor).or_insert_with(|| candidate(&entry));
    }
    for (later, earlier) in pairs {
        let (Some(None), Some(story)) = (stories.get(&later), stories.get(&earlier)) else { continue };
        if candidates[&later].is_same_story(&candidates[&earlier]) {
            let first = story.unwrap_or(earlier);
            store::stories::join(tx, later, first).await?;
            let joined = stories.iter_mut().filter(|(cursor, story)| **cursor == later || **story == Some(later));
            joined.for_each(|(_, story)| *story = Some(first));
        }
    }
    Ok(())
}

/// The entries that are named most often.
fn likeliest<'a>(named: impl Iterator<Item = &'a Cursor>) -> Vec<Cursor> {
    let mut counts = BTreeMap::<Cursor, usize>::new();
    named.for_each(|cursor| *counts.entry(*cursor).or_default() += 1);
    let mut cursors: Vec<Cursor> = counts.keys().copied().collect();
    cursors.sort_by_key(|cursor| Reverse(counts[cursor]));
    cursors.truncate(MOST_CANDIDATES);
    cursors
}

fn candidate(entry: &Entry) -> Candidate {
    let article = entry.article.as_ref().filter(|_| entry.has_article_text());
    let html = entry.full_content().or(entry.summary.as_deref());
    Candidate::new(Facts {
        source: entry.source,
        link: entry.link.as_deref(),
        canonical: article.and_then(|article| article.canonical.as_deref().or(article.url.as_deref())),
        title: entry.title.as_deref(),
        text: &html.map(plain_lines).unwrap_or_default(),
        published: entry.published.or(article.and_then(|article| article.published)),
    })
}

/// Removes each entry whose story the reader gets from another entry. `stands_for(other, its source, entry)` says
/// whether `other` is such a one: a first entry that is hidden from this reader must not take its reprints with it.
pub(crate) async fn leave_out_reprints<E: Borrow<Entry>>(
    db: &mut Db,
    entries: &mut Vec<E>,
    stands_for: impl Fn(&Entry, &SourceRow, &Entry) -> bool,
) -> Result<()> {
    let story = |entry: &Entry| entry.story.unwrap_or(entry.cursor);
    let firsts: Vec<Cursor> = entries.iter().map(|entry| story(entry.borrow())).collect();
    let mut cursors = store::stories::reprints(db, &firsts).await?;
    cursors.extend(entries.iter().filter_map(|entry| entry.borrow().story));
    let others = store::entries::by_cursors(db, cursors).await?;
    let sources = store::sources::by_ids(db, others.iter().map(|other| other.source).collect::<BTreeSet<_>>()).await?;
    entries.retain(|entry| {
        let entry = entry.borrow();
        let mut same = others.iter().filter(|other| story(other) == story(entry) && other.cursor != entry.cursor);
        !same.any(|other| sources.get(&other.source).is_some_and(|source| stands_for(other, source, entry)))
    });
    Ok(())
}
