//! What a source's poll shows of its health: the incidents that it begins and ends.

use shinchaku_records::{Poll, State};
use shinchaku_shared::outcome::{Outcome, Reason};

use super::change::Change;
use super::draft::Draft;
use super::{audit, doubts, outcome};
use crate::why::Incident;

/// Finishes the record of a source's poll, and keeps what it shows of the source's health.
pub(super) fn conclude(draft: &mut Draft, poll: &mut Poll) {
    poll.done = true;
    outcome::judge(poll);
    if draft.rows.root.state.last_poll <= Some(poll.id) {
        doubts::follow_unread(draft);
        audit::begin_if_due(draft, poll);
    }
    let (now, source, state) = (draft.now, draft.rows.source.id, &mut draft.rows.root.state);
    if let Some(gap) = poll.gap.filter(|gap| !gap.filled) {
        let (from, to) = (gap.from.plain(), gap.to.plain());
        let message = format!(
            "entries published between {from} and {to} may have been missed: the list had turned over entirely"
        );
        let incident = Incident::closed(draft.ids.next_id(now), source, State::Gap, gap.from, now, message);
        draft.changes.push(Change::PutIncident(incident));
    }
    if state.last_poll > Some(poll.id) {
        return;
    }
    state.last_poll = Some(poll.id);
    if poll.is_good() {
        state.last_good = Some(poll.at);
    }
    let trouble = match poll.outcome {
        _ if poll.reason == Some(Reason::NoBrowser) => {
            Some((State::NotPolled, poll.message.clone().unwrap_or_default()))
        }
        Some(Outcome::Failed) => Some((State::Failed, poll.message.clone().unwrap_or_default())),
        Some(Outcome::Blocked) => Some((State::Blocked, poll.message.clone().unwrap_or_default())),
        Some(Outcome::Empty) if state.entries > 0 => {
            Some((State::Empty, "it had items before, and now has none".into()))
        }
        Some(Outcome::Empty) => Some((State::Empty, "a valid document with no items".into())),
        _ => None,
    };
    let cause = trouble.as_ref().map(|(state, _)| (*state, poll.reason, poll.blame));
    if state.incident.as_ref().map(|incident| (incident.state, incident.reason, incident.blame)) == cause {
        return;
    }
    let before = state.incident.take();
    state.incident = trouble.map(|(kind, message)| {
        let still_blind = before.as_ref().filter(|before| !before.state.is_observed() && !kind.is_observed());
        Incident {
            id: draft.ids.next_id(now),
            source,
            state: kind,
            since: still_blind.map_or(now, |before| before.since),
            started: now,
            ended: None,
            reason: poll.reason,
            blame: poll.blame,
            message,
            needs_attention: kind != State::Empty || state.entries > 0,
        }
    });
    let ended = before.map(|before| Incident { ended: Some(now), ..before });
    draft.changes.extend(ended.into_iter().chain(state.incident.clone()).map(Change::PutIncident));
}
