//! What a case changes, its entries aside.

use std::time::Duration;

use shinchaku_records::Poll;
use shinchaku_shared::ids::{PollId, Stamp};
use shinchaku_shared::message::{Finding, Kind, Receipt, Remembered};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;

use super::case::{Case, Turn};
use super::writes::Writes;
use super::{children, conclude, gaps, record};
use crate::service::sources::{name_from, options_digest};
use crate::service::{Result, websub};
use crate::store::{JobRow, PollNotes, PollRow, Round, Tx};

/// How long a host that answers 429 and names no time gets no scheduled polls.
const SLOW_DOWN: Duration = Duration::from_secs(300);
/// An answer that takes longer than this counts towards the host's pace.
const SLOW_ANSWER: Duration = Duration::from_secs(1);

/// Returns the case's own poll record, if it makes one.
pub(super) async fn settle(
    tx: &mut Tx,
    settings: &Settings,
    mut case: Case<'_>,
    writes: &mut Writes<'_>,
) -> Result<Option<Poll>> {
    let (source, hub) = (case.source.clone(), websub::wanted(&case.source, &case.root));
    let row = match (case.job.clone(), &case.report.finding) {
        (Some(job), Finding::HandedBack { wait }) => {
            hand_back(&mut case, job, tx.now + *wait, writes);
            None
        }
        (Some(job), _) => Some(end_job(tx, settings, &mut case, &job, writes).await?),
        (None, _) if case.turn == Turn::Late => late(tx, &mut case),
        (None, _) => {
            let poll = record::record(&case, PollId(tx.next_id()));
            if case.source.kind == Kind::Push {
                case.root.state.last_poll = Some(poll.id);
            }
            Some(PollRow { poll, notes: PollNotes::default() })
        }
    };
    websub::resubscribe(tx, hub, &case.source, &mut case.root).await?;
    writes.sources.extend((case.source != source).then_some(case.source));
    writes.targets.extend([case.root].into_iter().chain(case.child));
    let poll = row.as_ref().map(|row| row.poll.clone());
    writes.polls.extend(row);
    Ok(poll)
}

/// A job that is handed back is no poll.
fn hand_back(case: &mut Case<'_>, job: JobRow, until: Time, writes: &mut Writes<'_>) {
    let news = writes.host_news.entry(job.host.clone()).or_default();
    news.rest_until = news.rest_until.max(until);
    let target = case.target_mut();
    target.due_at = target.next_poll;
    writes.hosts.insert(target.host.clone());
    if job.scheduled {
        writes.ended_jobs.push(job.id);
    } else {
        writes.jobs.push(JobRow { busy_until: Time(0), deadline: None, ..job });
    }
}

/// A late report adds its new entries to the record of its job, which goes on reading `failed`. If that is
/// the record of another fetch, they get one of their own.
fn late(tx: &mut Tx, case: &mut Case<'_>) -> Option<PollRow> {
    let own = record::record(case, case.report.ticket.poll);
    let Some(mut row) = case.related.take() else {
        return (own.new > 0).then(|| PollRow { poll: own, notes: PollNotes::default() });
    };
    if !row.notes.awaits_report {
        let record = || record::record(case, PollId(tx.next_id()));
        return (own.new > 0).then(record).map(|poll| PollRow { poll, notes: PollNotes::default() });
    }
    (row.poll.new, row.poll.matched, row.notes.awaits_report) = (own.new, own.matched, false);
    row.poll.warnings.push(format!("its document was read later, and held {} new entries", own.new));
    Some(row)
}

async fn end_job(
    tx: &mut Tx,
    settings: &Settings,
    case: &mut Case<'_>,
    job: &JobRow,
    writes: &mut Writes<'_>,
) -> Result<PollRow> {
    writes.ended_jobs.push(job.id);
    writes.hosts.extend([job.host.clone(), case.root.host.clone()]);
    learn_of_host(case, job, settings, tx.now, writes);
    let poll = record::record(case, job.id);
    let awaits_report = matches!(poll.reason, Some(Reason::Lost | Reason::Internal));
    let mut row =
        PollRow { poll, notes: PollNotes { awaits_report, robots_changed: note_robots(case, writes), round: None } };
    let (is_current, mut pending) = (case.turn == Turn::Current, 0);
    if is_current {
        let round = job.parent.unwrap_or(job.id);
        pending += children::follow(tx, settings, case, round, &mut row.poll, writes).await?;
        pending += gaps::follow(tx, case, round, &mut row.poll, writes);
        if case.child.is_none() {
            adopt(case);
            websub::note_hub(&case.source, &mut case.root, case.report);
            watch_dates(case, &mut row.poll);
        }
        remember(case, &row.poll, tx.now, writes);
    }
    if case.turn != Turn::Overtaken {
        case.target_mut().state.last_job = Some(job.id);
    }
    if job.parent.is_some() {
        end_child(tx, case, &row.poll, pending, writes).await?;
    } else if is_current {
        let unobserved = pending > 0 && case.source.kind == Kind::Sitemap && row.poll.is_good();
        conclude::follow_redirect(tx, case, &row.poll, writes).await?;
        conclude::schedule(tx, case, &row.poll, unobserved, writes);
        if pending == 0 {
            children::total(tx, case, &mut row.poll, writes).await?;
            conclude::conclude(tx, case, &mut row.poll, writes);
        } else {
            (row.poll.done, row.notes.round) = (false, Some(Round { pending, unobserved }));
        }
    } else {
        let again = case.root.next_poll.map(|next| if case.turn == Turn::Stale { next.min(tx.now) } else { next });
        (case.root.next_poll, case.root.due_at) = (again, again);
    }
    Ok(row)
}

/// Adds a child's record to its source's, and concludes that with the last child.
async fn end_child(tx: &mut Tx, case: &mut Case<'_>, own: &Poll, more: u64, writes: &mut Writes<'_>) -> Result<()> {
    let is_archive = case.target().state.archive.is_some();
    writes.unlisted.extend(is_archive.then_some(case.target().id));
    let Some(mut parent) = case.related.take() else { return Ok(()) };
    let Some(round) = parent.notes.round else { return Ok(()) };
    parent.poll.new += own.new;
    parent.poll.matched += own.matched;
    parent.poll.updated += own.updated;
    if is_archive {
        gaps::fold(&mut parent.poll, own, case.taken.reached_known)
    } else {
        children::fold(&mut parent.poll, own)
    }
    let pending = (round.pending + more).saturating_sub(1);
    parent.notes.round = (pending > 0).then_some(Round { pending, ..round });
    if pending == 0 {
        children::total(tx, case, &mut parent.poll, writes).await?;
        if round.unobserved {
            conclude::observe_round(tx, case, &parent.poll);
        }
        conclude::conclude(tx, case, &mut parent.poll, writes);
    }
    writes.polls.push(parent);
    Ok(())
}

fn learn_of_host(case: &Case<'_>, job: &JobRow, settings: &Settings, now: Time, writes: &mut Writes<'_>) {
    let fetch = &case.report.fetch;
    if let Some((host, wait)) = &fetch.retry_after {
        let news = writes.host_news.entry(host.clone()).or_default();
        news.paused_until = news.paused_until.max(fetch.at.min(now) + fetch.took + *wait);
    } else if fetch.status == Some(429) && !job.host.is_empty() {
        writes.host_news.entry(job.host.clone()).or_default().slowed_until = now + SLOW_DOWN;
    }
    let pause = fetch.crawl_delay.unwrap_or_default();
    let slow = fetch.took > SLOW_ANSWER;
    let pace = if slow { pause.max(settings.host_delay) + Duration::from_secs(fetch.took.as_secs()) } else { pause };
    if pace != job.pace && !fetch.fetcher.is_empty() && !job.host.is_empty() {
        writes.host_news.entry(job.host.clone()).or_default().pace = Some(pace);
    }
}

/// Keeps the robots.txt behind a decision, and returns whether either is another than before.
fn note_robots(case: &mut Case<'_>, writes: &mut Writes<'_>) -> bool {
    let Some(verdict) = &case.report.fetch.robots else { return false };
    let state = &mut case.target_mut().state;
    let file = verdict.file.as_ref().map(|file| (file.digest, file.fetched));
    if let Some(file) = verdict.file.as_ref().filter(|_| file != state.robots) {
        let kept = writes.robots.entry(file.digest).or_insert_with(|| file.clone());
        kept.text = kept.text.take().or_else(|| file.text.clone());
    }
    let before = (std::mem::replace(&mut state.robots, file), state.robots_decision.replace(verdict.decision));
    before.0.map(|file| file.0) != file.map(|file| file.0) || before.1 != Some(verdict.decision)
}

/// A source takes its first document's title as its name, and a page keeps the selector that was found for it.
fn adopt(case: &mut Case<'_>) {
    let Some(reading) = case.reading() else { return };
    let source = &mut case.source;
    if source.name.is_none() {
        source.name = reading.title.as_deref().and_then(name_from);
    }
    if source.kind == Kind::Page && source.options.select.is_none() {
        source.options.select.clone_from(&reading.select);
        case.options = options_digest(source);
    }
}

/// Warns for as long as a page that had dates has none. Changing how it is read makes that the usual.
fn watch_dates(case: &mut Case<'_>, poll: &mut Poll) {
    if case.source.kind != Kind::Page || case.reading().is_none() {
        return;
    }
    let (state, has_dates) = (&mut case.root.state, case.taken.after.iter().any(|mark| mark.date.is_some()));
    state.dated &= state.read_with.is_some_and(|(options, _)| options == case.options);
    if state.dated && !has_dates {
        poll.warnings.push("its rows have lost their dates; --select-date can name them".into());
    }
    state.dated |= has_dates;
}

/// Stamps the target, and has the cache follow.
fn remember(case: &mut Case<'_>, poll: &Poll, now: Time, writes: &mut Writes<'_>) {
    let (report, options, is_external) = (case.report, case.options, case.source.options.external);
    let (target, validators) = (case.target_mut(), report.fetch.validators.clone());
    let state = &mut target.state;
    let is_failed = poll.outcome == Some(shinchaku_shared::outcome::Outcome::Failed);
    let receipt = match &report.finding {
        Finding::Read(reading) => {
            (state.primed, state.counts) = (true, record::counts(reading));
            // An empty document changes no text, whether it is read again or ends in a 304.
            state.rested = state.counts.0 == 0;
            state.read_with = Some((options, reading.parser));
            state.stamp = (!reading.unclosed && !is_failed && state.archive.is_none()).then(|| (Stamp::random(), now));
            let text = |header: &Option<Vec<u8>>| header.clone().and_then(|bytes| String::from_utf8(bytes).ok());
            state.validators = is_external.then(|| (text(&validators.etag), text(&validators.last_modified)));
            let seen = reading.items.iter().map(|item| item.fingerprint).chain(reading.dropped.iter().copied());
            Some(Some(Remembered { body_hash: report.fetch.body_hash, seen: seen.collect() }))
        }
        Finding::Failed(_) => {
            state.stamp = state.stamp.filter(|_| !matches!(report.fetch.status, Some(200..300)));
            None
        }
        finding => {
            state.rested = true;
            matches!(finding, Finding::SameBody { new_validators: true }).then_some(None)
        }
    };
    if let (Some(document), Some((stamp, given)), false) = (receipt, &mut state.stamp, is_external) {
        *given = now;
        writes.receipts.push(Receipt { target: target.id, stamp: *stamp, validators, document });
    }
}
