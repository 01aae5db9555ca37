//! The stamp that a target keeps, and the receipt with which the fetchers' cache follows the commit.

use shinchaku_records::Poll;
use shinchaku_shared::ids::Stamp;
use shinchaku_shared::message::{Finding, Receipt, Remembered, Validators};
use shinchaku_shared::outcome::Outcome;

use super::change::Change;
use super::draft::Draft;
use super::outcome;
use crate::novelty::{date_of, is_ahead};

pub(super) fn stamp_and_send_receipt(draft: &mut Draft, poll: &mut Poll) {
    let (report, options, is_external) = (draft.report, draft.options, draft.rows.source.options.external);
    let (stamp, now) = (Stamp(draft.random.i64(..)), draft.now);
    let has_changed = draft.matches.new + draft.matches.updated > 0;
    let (target, mut validators) = (draft.rows.target_mut(), report.fetch.validators.clone());
    let state = &mut target.state;
    let is_failed = poll.outcome == Some(Outcome::Failed);
    // `Some(None)` renews only the validators. A receipt without any makes the next request unconditional.
    let receipt = match &report.finding {
        Finding::Read(reading) => {
            let has_changed = has_changed && state.read_with == Some((options, reading.parser));
            let newest = reading.items.iter().filter_map(date_of).filter(|date| !is_ahead(*date, now)).max();
            poll.warnings.extend(state.validation.read(&validators, has_changed, newest, now).map(String::from));
            if !state.validation.is_trusted() {
                validators = Validators::default();
            }
            (state.primed, state.is_readdressed, state.counts) = (true, false, outcome::counts(reading));
            // An empty document counts as a poll that found nothing changed, as the 304 for it would.
            state.rested = state.counts.0 == 0;
            state.read_with = Some((options, reading.parser));
            state.stamp = (!reading.unclosed && !is_failed && state.archive.is_none()).then_some((stamp, now));
            let text = |header: &Option<Vec<u8>>| header.clone().and_then(|bytes| String::from_utf8(bytes).ok());
            state.validators = is_external.then(|| (text(&validators.etag), text(&validators.last_modified)));
            let seen = reading.items.iter().map(|item| item.fingerprint).chain(reading.dropped.iter().copied());
            Some(Some(Remembered { body_hash: report.fetch.body_hash, seen: seen.collect() }))
        }
        Finding::Failed(_) => {
            state.stamp = state.stamp.filter(|_| !matches!(report.fetch.status, Some(200..300)));
            None
        }
        Finding::SameBody { new_validators } => {
            state.rested = true;
            state.validation.same_body(&validators, now);
            (*new_validators && state.validation.is_trusted()).then_some(None)
        }
        Finding::NotModified | Finding::HandedBack { .. } => {
            state.rested = true;
            let is_check_due = state.validation.not_modified(now);
            if is_check_due {
                (validators, state.validators) = Default::default();
            }
            is_check_due.then_some(None)
        }
    };
    if let (Some(document), Some((stamp, given)), false) = (receipt, &mut state.stamp, is_external) {
        *given = now;
        draft.changes.push(Change::SendReceipt(Receipt { target: target.id, stamp: *stamp, validators, document }));
    }
}
