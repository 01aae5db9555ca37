//! A notice as the JSON body of a webhook.

use serde::Serialize;
use shinchaku_records::{Entry, Problem, Topic, Why};
use shinchaku_shared::time::Time;
use shinchaku_store::outbox::OutboxMessage;

use super::{Notice, SourceLabel, runs};

const MOST_ENTRIES: usize = 100;
/// Web frameworks commonly refuse a body of more than 100 kB.
const ROOM: usize = 90_000;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(rename = "type")]
    topic: Topic,
    timestamp: Time,
    source: &'a Option<SourceLabel>,
    entries: &'a [&'a Entry],
    message: &'a str,
    problem: &'a Option<Problem>,
    why: &'a Option<Why>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn messages(notice: &Notice<'_>) -> Vec<OutboxMessage> {
    let Notice { topic, at, source, entries, message, problem, why, .. } = notice;
    let outgoing = |run| {
        let entries: &[&Entry] = &entries[run];
        let subject = notice.subject(entries.len());
        let message = message.as_deref().unwrap_or(&subject);
        let body = json(&Body { topic: *topic, timestamp: *at, source, entries, message, problem, why });
        notice.outgoing(subject, body)
    };
    runs(entries.iter().map(|entry| json(entry).len()), MOST_ENTRIES, ROOM).into_iter().map(outgoing).collect()
}
