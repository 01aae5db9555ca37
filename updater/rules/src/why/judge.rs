//! One source over one period.

use shinchaku_records::{SourceState, State};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::outcome::{Blame, Reason};
use shinchaku_shared::time::Time;

use super::{Incident, Period, Tally, Watch, count, grace};

/// The state of a source as it stood at the end of the period. `incidents` are the source's own, oldest first.
pub fn judge(watch: &Watch, incidents: &[Incident], tally: Tally, period: Period) -> SourceState {
    let touches =
        |incident: &&Incident| incident.started <= period.to && incident.ended.is_none_or(|end| end >= period.from);
    let lasts = |incident: &Incident| incident.ended.is_none_or(|end| end > period.to);
    let is_blind = |incident: &Incident| matches!(incident.state, State::Failed | State::Blocked);
    let within = || incidents.iter().filter(touches);
    let standing = within().filter(|incident| incident.state == State::Gap || lasts(incident));
    let worst = standing.min_by_key(|incident| incident.state);
    let mut judged = SourceState {
        source: watch.source,
        name: watch.name.clone(),
        state: State::Quiet,
        message: String::new(),
        new: tally.matched,
        filtered: tally.filtered,
        since: None,
        recovered: false,
        action: None,
    };
    if let Some(incident) = worst.filter(|incident| !incident.state.is_observed()) {
        (judged.state, judged.since, judged.message) = (incident.state, Some(incident.since), incident.describe());
        // A later incident with the same beginning is the same trouble, with another cause.
        let end =
            incidents.iter().rfind(|later| later.since == incident.since && is_blind(later)).map(|last| last.ended);
        judged.action = Some(action(incident, watch.source));
        if let Some(end) = end.flatten().filter(|_| is_blind(incident)) {
            judged.message += &format!("; it recovered at {}", end.plain());
            (judged.recovered, judged.action) = (true, Some(format!("shinchaku log {}", watch.source)));
        }
    } else if let Some((since, message, command)) = unpolled(watch, period) {
        (judged.state, judged.since, judged.message) = (State::NotPolled, Some(since), message);
        judged.action = Some(format!("shinchaku {command} {}", watch.source));
    } else {
        (judged.state, judged.message) = observed(tally, worst);
        if let Some(incident) = within().rfind(|incident| is_blind(incident)) {
            let (since, end) = (incident.since.plain(), incident.ended.unwrap_or(period.to).plain());
            judged.message +=
                &format!("; it could not be read from {since} ({}) and recovered at {end}", incident.message);
            judged.recovered = true;
        }
    }
    judged
}

fn unpolled(watch: &Watch, period: Period) -> Option<(Time, String, &'static str)> {
    let due = watch.next_poll?;
    if let Some(paused) = watch.paused.filter(|paused| *paused <= period.to) {
        Some((paused, format!("paused since {}", paused.plain()), "resume"))
    } else if watch.interval.is_none() {
        Some((watch.added, format!("not polled since it was added at {}", watch.added.plain()), "poll"))
    } else {
        (due + grace(watch.interval) < period.to)
            .then(|| (due, format!("not polled; due since {}", due.plain()), "poll"))
    }
}

fn observed(tally: Tally, empty: Option<&Incident>) -> (State, String) {
    let entries = |number| count(number, "new entry", "new entries");
    match (tally.matched, tally.filtered, empty) {
        (0, 0, None) => (State::Quiet, "nothing new".into()),
        (0, 0, Some(incident)) => (State::Empty, incident.describe()),
        (0, hidden, _) => (State::Filtered, format!("{}, hidden by its filter", entries(hidden))),
        (new, 0, _) => (State::New, entries(new)),
        (new, hidden, _) => (State::New, format!("{}, and {hidden} more hidden by its filter", entries(new))),
    }
}

impl Incident {
    /// What happened and since when, in plain words.
    pub fn describe(&self) -> String {
        let (since, message) = (self.since.plain(), &self.message);
        match self.state {
            State::Failed if self.blame == Some(Blame::Us) => {
                format!("failing since {since}, by the fault of our own network: {message}")
            }
            State::Failed => format!("failing since {since}: {message}"),
            State::Blocked => format!("blocked since {since}: {message}"),
            State::Empty => format!("empty since {since}: {message}"),
            _ => message.clone(),
        }
    }
}

/// The next command to type.
pub fn action(incident: &Incident, source: SourceId) -> String {
    match (incident.state, incident.reason) {
        _ if incident.blame == Some(Blame::Us) => "shinchaku status".into(),
        (State::Empty, _) | (_, Some(Reason::SelectorMissed | Reason::NotAFeed | Reason::Gone)) => {
            format!("shinchaku repair {source}")
        }
        (_, Some(Reason::HttpStatus)) if incident.message.contains("404") => format!("shinchaku repair {source}"),
        (_, Some(Reason::Internal)) => "shinchaku dead list".into(),
        (_, Some(reason)) if reason.is_network() || reason == Reason::Lost => format!("shinchaku poll {source}"),
        _ => format!("shinchaku log {source}"),
    }
}
