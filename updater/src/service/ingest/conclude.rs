//! What a source's poll means for its schedule, its address and its record of incidents.

use std::time::Duration;

use shinchaku_records::{Poll, State};
use shinchaku_rules::schedule::Observation;
use shinchaku_rules::why::{Incident, is_lapse};
use shinchaku_shared::message::{Finding, Kind};
use shinchaku_shared::outcome::{Blame, Outcome, Reason};
use shinchaku_shared::time::Time;

use super::case::Case;
use super::record;
use super::writes::Writes;
use crate::service::Result;
use crate::service::sources::{host, options_digest, policy, twin_of};
use crate::store::{Moving, SourceRow, Tx, url_key};

/// How many good polls in a row must follow a permanent redirect before its target becomes the source's URL.
const POLLS_TO_MOVE: u32 = 3;
/// The longest wait after the first, second and third lost job in a row. It is random, which parts a document that
/// kills its worker from those that were in hand with it. After these, the source backs off.
pub(in crate::service) const LOST_WAITS: [Duration; 3] =
    [Duration::ZERO, Duration::from_secs(5), Duration::from_secs(5)];

pub(super) async fn follow_redirect(
    tx: &mut Tx,
    case: &mut Case<'_>,
    poll: &Poll,
    writes: &mut Writes<'_>,
) -> Result<()> {
    let (fetch, before) = (&case.report.fetch, case.root.state.moving.take());
    let to = fetch.redirected_to.clone().filter(|_| fetch.permanent && poll.is_good());
    let (Some(mut to), Some(from)) = (to, case.source.url.clone()) else { return Ok(()) };
    let polls = before.filter(|moving| moving.to == to).map_or(1, |moving| moving.polls.saturating_add(1));
    // Secrets go to the source's own origin, so they must not follow it to another.
    if polls < POLLS_TO_MOVE || (case.source.has_secrets() && to.origin() != from.origin()) {
        case.root.state.moving = Some(Moving { to, polls });
        return Ok(());
    }
    let _ = (to.set_username(from.username()), to.set_password(from.password()));
    let mut moved = SourceRow { former_key: Some(url_key(&from)), ..case.source.clone() };
    if to.host() != from.host() {
        (moved.options.allow_private, moved.options.ignore_robots) = (false, None);
    }
    moved.url = Some(to);
    if twin_of(tx, &moved).await?.is_none() {
        (case.options, case.root.host) = (options_digest(&moved), host(&moved));
        case.root.state.read_with = case.root.state.read_with.map(|(_, parser)| (case.options, parser));
        writes.new_hosts.insert(case.root.host.clone());
        case.source = moved;
    }
    Ok(())
}

/// Plans the source's next poll. If `unobserved`, what the poll shows is only known when its children have ended.
pub(super) fn schedule(tx: &mut Tx, case: &mut Case<'_>, poll: &Poll, unobserved: bool, writes: &mut Writes<'_>) {
    let (fetch, now, root) = (&case.report.fetch, tx.now, &mut case.root);
    if let Some(due) = root.next_poll.filter(|due| is_lapse(now.since(*due), root.interval)) {
        let message = format!("not polled from {} to {}", due.plain(), now.plain());
        writes.incidents.push(Incident::closed(tx.next_id(), root.source, State::NotPolled, due, now, message));
    }
    root.state.lost = (poll.reason == Some(Reason::Lost)).then(|| root.state.lost.unwrap_or(0).saturating_add(1));
    let again_within = root.state.lost.and_then(|lost| LOST_WAITS.get(lost as usize - 1));
    let is_window = case.source.kind != Kind::Sitemap && poll.items > Some(0);
    let dates: Vec<Option<Time>> = case.taken.after.iter().filter(|_| is_window).map(|mark| mark.date).collect();
    let waited = poll.reason == Some(Reason::RateLimited) && (poll.status.is_none() || fetch.retry_after.is_some());
    let observation = match &case.report.finding {
        _ if again_within.is_some() || waited || poll.blame == Some(Blame::Us) => Observation::Excused,
        _ if !poll.is_good() => Observation::Failed,
        Finding::Read(reading) => Observation::Read {
            dates: &dates,
            new: poll.new.max(case.taken.arrived()),
            gap: poll.gap.is_some(),
            update_period: reading.hints.update_period,
        },
        _ => Observation::Unchanged,
    };
    if !unobserved {
        root.state.history.get_or_insert_default().observe(now, observation, fetch.fresh_for);
    }
    if poll.reason == Some(Reason::Gone) {
        case.source.paused.get_or_insert(now);
    }
    let earliest = fetch.retry_after.as_ref().map_or(now, |(_, wait)| now + *wait);
    let next =
        plan(case, now).map(|next| again_within.map_or(next.max(earliest), |wait| now + wait.mul_f64(fastrand::f64())));
    (case.root.next_poll, case.root.due_at) = (next, next);
}

/// Lets the schedule learn from a poll whose children have ended. A child that fails does not slow the others.
pub(super) fn observe_round(tx: &Tx, case: &mut Case<'_>, poll: &Poll) {
    let observation = Observation::Read { dates: &[], new: poll.new, gap: false, update_period: None };
    case.root.state.history.get_or_insert_default().observe(tx.now, observation, None);
    let next = plan(case, tx.now);
    case.root.reschedule(next);
}

fn plan(case: &mut Case<'_>, now: Time) -> Option<Time> {
    let policy = policy(&case.source, &case.root);
    let plan = case.root.state.history.get_or_insert_default().plan(policy);
    case.root.interval = Some(plan.interval);
    case.source.paused.is_none().then(|| plan.next(now, fastrand::f64()))
}

/// Finishes the record of a source's poll, and keeps what it shows of the source's health.
pub(super) fn conclude(tx: &mut Tx, case: &mut Case<'_>, poll: &mut Poll, writes: &mut Writes<'_>) {
    poll.done = true;
    record::judge(poll);
    let (now, source, state) = (tx.now, case.source.id, &mut case.root.state);
    if let Some(gap) = poll.gap.filter(|gap| !gap.filled) {
        let (from, to) = (gap.from.plain(), gap.to.plain());
        let message = format!(
            "entries published between {from} and {to} may have been missed: the list had turned over entirely"
        );
        writes.incidents.push(Incident::closed(tx.next_id(), source, State::Gap, gap.from, now, message));
    }
    if state.last_poll > Some(poll.id) {
        return;
    }
    state.last_poll = Some(poll.id);
    if poll.is_good() {
        state.last_good = Some(poll.at);
    }
    let trouble = match poll.outcome {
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
            id: tx.next_id(),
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
    writes.incidents.extend(before.map(|before| Incident { ended: Some(now), ..before }));
    writes.incidents.extend(state.incident.clone());
}
