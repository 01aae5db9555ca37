//! A report as a poll record.

use shinchaku_records::{Poll, Robots};
use shinchaku_shared::address;
use shinchaku_shared::ids::PollId;
use shinchaku_shared::message::{Finding, Reading};
use shinchaku_shared::outcome::{Outcome, Reason};

use super::case::{Case, Turn};

/// How many items a document has, how many it left out, and how many children it lists.
pub(super) fn counts(reading: &Reading) -> (u64, u64, u64) {
    let skipped = u64::from(reading.skipped.robots) + u64::from(reading.skipped.host);
    ((reading.items.len() + reading.dropped.len()) as u64, skipped, reading.children.len() as u64)
}

/// The record of a case, before anything is added for its children.
pub(super) fn record(case: &Case<'_>, id: PollId) -> Poll {
    let fetch = &case.report.fetch;
    let url = case.target().url.as_ref().or(case.source.url.as_ref()).map(|url| address::redact(url.as_str()));
    let fetched = !fetch.fetcher.is_empty();
    let mut poll = Poll {
        parent: case.job.as_ref().and_then(|job| job.parent),
        done: true,
        status: fetch.status,
        content_type: fetch.content_type.clone(),
        bytes: fetch.bytes,
        new: case.taken.new,
        updated: case.taken.updated,
        matched: case.taken.matched,
        robots: fetch.robots.clone().map(|verdict| Robots {
            decision: verdict.decision,
            rule: verdict.rule,
            note: verdict.note,
        }),
        blame: fetch.blame,
        warnings: fetch.warnings.clone(),
        fetcher: fetched.then(|| fetch.fetcher.clone()),
        milliseconds: fetched.then(|| u64::try_from(fetch.took.as_millis()).unwrap_or(u64::MAX)),
        pushed: matches!(case.turn, Turn::Push { .. }),
        ..Poll::begun(id, case.source.id, url, fetch.at)
    };
    let (reason, (items, skipped, children)) = match &case.report.finding {
        Finding::Failed(failure) => {
            (poll.root, poll.excerpt) = (failure.root.clone(), fetch.excerpt.clone());
            fail(&mut poll, failure.reason, failure.message.clone());
            return poll;
        }
        Finding::Read(reading) => {
            poll.root.clone_from(&reading.root);
            poll.warnings.extend_from_slice(&reading.warnings);
            (Reason::SameEntries, counts(reading))
        }
        Finding::SameBody { .. } => (Reason::SameBody, case.target().state.counts),
        Finding::NotModified | Finding::HandedBack { .. } => (Reason::NotModified, case.target().state.counts),
    };
    (poll.reason, poll.items, poll.skipped) = (Some(reason), Some(items + children), skipped);
    judge(&mut poll);
    // What an index's children come to is only known when they have ended.
    poll.reason = if children > 0 { Some(reason) } else { poll.reason };
    poll
}

pub(super) fn fail(poll: &mut Poll, reason: Reason, message: String) {
    (poll.outcome, poll.reason, poll.message) = (Some(reason.outcome()), Some(reason), Some(message));
}

/// Gives a poll that has not failed the outcome that follows from its counts.
pub(in crate::service) fn judge(poll: &mut Poll) {
    if poll.outcome.is_some_and(|outcome| !outcome.is_good()) {
        return;
    }
    let outcome = match (poll.matched, poll.new, poll.updated, poll.items, poll.skipped) {
        (1.., ..) => Outcome::New,
        (_, 1.., ..) => Outcome::Filtered,
        (_, _, 1.., ..) => Outcome::Updated,
        (.., Some(0), 0) => Outcome::Empty,
        (.., Some(0), skipped) => {
            let message = format!(
                "all {skipped} of its URLs are left out: they are on another host or scheme, or robots.txt disallows them"
            );
            return fail(poll, Reason::AllSkipped, message);
        }
        _ => Outcome::Unchanged,
    };
    poll.outcome = Some(outcome);
    poll.reason = (outcome == Outcome::Unchanged).then(|| poll.reason.unwrap_or(Reason::SameEntries));
}
