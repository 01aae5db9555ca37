//! One source over one period.

use shinchaku_records::{SourceState, State};
use shinchaku_shared::figures::count;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::outcome::{Blame, Reason};
use shinchaku_shared::time::Time;

use super::{EntryCounts, Incident, Period, Watch, grace};

/// The state of a source as it stood at the end of the period. `incidents` are the source's own, oldest first.
pub fn judge(watch: &Watch, incidents: &[Incident], counts: EntryCounts, period: Period) -> SourceState {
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
        new: counts.matched,
        filtered: counts.filtered,
        unread: 0,
        reason: None,
        since: None,
        recovered: false,
        action: None,
    };
    let unpolled = unpolled(watch, period);
    let comes_first = |incident: &&Incident| {
        incident.state < State::Doubtful || (incident.state == State::Doubtful && unpolled.is_none())
    };
    if let Some(incident) = worst.filter(comes_first) {
        (judged.state, judged.since, judged.message) = (incident.state, Some(incident.since), incident.describe());
        judged.reason = incident.reason;
        // A later incident with the same beginning is the same trouble, with another cause.
        let end =
            incidents.iter().rfind(|later| later.since == incident.since && is_blind(later)).map(|last| last.ended);
        judged.action = Some(action(incident, watch.source));
        if let Some(end) = end.flatten().filter(|_| is_blind(incident)) {
            judged.message += &format!("; it recovered at {}", end.plain());
            (judged.recovered, judged.action) = (true, Some(format!("shinchaku log {}", watch.source)));
        }
    } else if let Some((since, message, command)) = unpolled {
        (judged.state, judged.since, judged.message) = (State::NotPolled, Some(since), message);
        judged.action = Some(format!("shinchaku {command} {}", watch.source));
    } else {
        (judged.state, judged.message) = observed(counts, worst);
        if let Some(incident) = within().rfind(|incident| is_blind(incident)) {
            let (since, end) = (incident.since.plain(), incident.ended.unwrap_or(period.to).plain());
            judged.message +=
                &format!("; it could not be read from {since} ({}) and recovered at {end}", incident.message);
            judged.recovered = true;
        }
    }
    judged
}

/// Adds that the source's filter has judged so many entries without their articles.
pub fn note_unread(judged: &mut SourceState, unread: u64) {
    judged.unread = unread;
    if unread > 0 {
        let entries = count(unread, "entry", "entries");
        judged.message += &format!("; its filter could not see the text of {entries}, since the article is not read");
        judged.action.get_or_insert_with(|| format!("shinchaku entries --source {} --filtered", judged.source));
    }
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

fn observed(counts: EntryCounts, empty: Option<&Incident>) -> (State, String) {
    let entries = |number| count(number, "new entry", "new entries");
    match (counts.matched, counts.filtered, empty) {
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
            State::Doubtful => format!("doubtful since {since}: {message}"),
            State::Empty => format!("empty since {since}: {message}"),
            _ => message.clone(),
        }
    }
}

/// The next command to type.
pub fn action(incident: &Incident, source: SourceId) -> String {
    match (incident.state, incident.reason) {
        _ if incident.blame == Some(Blame::Us) => "shinchaku status".into(),
        (State::Empty | State::Doubtful, _) | (_, Some(Reason::SelectorMissed | Reason::NotAFeed | Reason::Gone)) => {
            format!("shinchaku repair {source}")
        }
        (_, Some(Reason::HttpStatus)) if incident.message.contains("404") => format!("shinchaku repair {source}"),
        (_, Some(Reason::NoBrowser)) => format!("shinchaku poll {source}"),
        (_, Some(Reason::Internal)) => "shinchaku dead list".into(),
        (_, Some(reason)) if reason.is_network() || reason == Reason::Lost => format!("shinchaku poll {source}"),
        _ => format!("shinchaku log {source}"),
    }
}
