//! A report as a poll record, and the outcome that follows from its counts.

use shinchaku_records::{Poll, Robots};
use shinchaku_shared::address;
use shinchaku_shared::ids::PollId;
use shinchaku_shared::message::{Finding, Reading};
use shinchaku_shared::outcome::{Outcome, Reason};

use super::draft::Draft;
use super::snapshot::ReportStatus;
use crate::clock;

/// How many items a document has, how many it left out, and how many children it lists.
pub(super) fn counts(reading: &Reading) -> (u64, u64, u64) {
    let skipped = u64::from(reading.skipped.robots) + u64::from(reading.skipped.host);
    ((reading.items.len() + reading.dropped.len()) as u64, skipped, reading.children.len() as u64)
}

/// The record of the report, before anything is added for its children.
pub(super) fn record(draft: &Draft, id: PollId) -> Poll {
    let fetch = &draft.report.fetch;
    let url =
        draft.rows.target().url.as_ref().or(draft.rows.source.url.as_ref()).map(|url| address::redact(url.as_str()));
    let fetched = !fetch.fetcher.is_empty();
    // A fetcher's clock may be wrong, and a poll cannot have begun after it is stored.
    let at = if fetch.at > draft.now + clock::TOLERANCE { draft.now } else { fetch.at };
    let mut poll = Poll {
        parent: draft.rows.job.as_ref().and_then(|job| job.parent),
        done: true,
        status: fetch.status,
        content_type: fetch.content_type.clone(),
        bytes: fetch.bytes,
        new: draft.matches.new,
        updated: draft.matches.updated,
        matched: draft.matches.matched,
        robots: fetch.robots.clone().map(|verdict| Robots {
            decision: verdict.decision,
            rule: verdict.rule,
            note: verdict.note,
        }),
        blame: fetch.blame,
        kind: draft.report.ticket.kind,
        warc: fetch.warc.clone(),
        warnings: fetch.warnings.clone(),
        fetcher: fetched.then(|| fetch.fetcher.clone()),
        milliseconds: fetched.then(|| u64::try_from(fetch.took.as_millis()).unwrap_or(u64::MAX)),
        pushed: matches!(draft.status, ReportStatus::Push { .. }),
        ..Poll::begun(id, draft.rows.source.id, url, at)
    };
    let (reason, (items, skipped, children)) = match &draft.report.finding {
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
        Finding::SameBody { .. } => (Reason::SameBody, draft.rows.target().state.counts),
        Finding::NotModified | Finding::HandedBack { .. } => (Reason::NotModified, draft.rows.target().state.counts),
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
pub fn judge(poll: &mut Poll) {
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
