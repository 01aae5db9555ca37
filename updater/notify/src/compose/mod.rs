//! From something to tell to the messages that tell it, each within its service's limits.

mod prose;
mod report;
#[cfg(test)]
mod tests;
mod web_push;
mod webhook;

use serde::Serialize;
use shinchaku_records::{Channel, Entry, Problem, Report, Topic, Why};
use shinchaku_rules::model::SourceRow;
use shinchaku_shared::figures::count;
use shinchaku_shared::ids::{SourceId, Stamp};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;
use shinchaku_store::outbox::OutboxMessage;

pub(super) use self::prose::one_line;

/// The most bytes of a source's name in a subject.
const LONGEST_NAME: usize = 120;

/// Something to tell.
pub struct Notice<'a> {
    pub topic: Topic,
    pub at: Time,
    /// `None` for a digest, a test, and a fault of ours.
    pub source: Option<SourceLabel>,
    pub entries: Vec<&'a Entry>,
    /// For all but entries: what happened, in plain words.
    pub message: Option<String>,
    pub problem: Option<Problem>,
    pub why: Option<Why>,
    pub report: Option<Report>,
}

/// What a message says of its source.
#[derive(Clone, Serialize)]
pub struct SourceLabel {
    id: SourceId,
    name: String,
    url: Option<String>,
    kind: Kind,
    tags: Vec<String>,
}

impl From<&SourceRow> for SourceLabel {
    fn from(source: &SourceRow) -> SourceLabel {
        let (id, kind, tags) = (source.id, source.kind, source.options.tags.clone());
        SourceLabel { id, name: source.label(), url: source.shown_url(), kind, tags }
    }
}

impl<'a> Notice<'a> {
    pub fn new(topic: Topic, at: Time) -> Notice<'a> {
        Notice { topic, at, source: None, entries: Vec::new(), message: None, problem: None, why: None, report: None }
    }

    /// The subject of a message with so many of the entries.
    fn subject(&self, entries: usize) -> String {
        let name = self.source.as_ref().map_or("Shinchaku".into(), |source| one_line(&source.name, LONGEST_NAME));
        let what = match (self.topic, &self.why) {
            (Topic::New, _) => count(entries as u64, "new entry", "new entries"),
            (Topic::Updated, _) => count(entries as u64, "entry was edited", "entries were edited"),
            (Topic::Problem, _) => "there is a problem".into(),
            (Topic::Recovered, _) => "working again".into(),
            (Topic::Digest, Some(why)) => {
                let doubt = if why.complete { "" } else { ", but not everything could be seen" };
                format!("the digest has {}{doubt}", count(why.new, "new entry", "new entries"))
            }
            (Topic::Digest | Topic::Report | Topic::Test, _) => self.topic.to_string(),
        };
        format!("{name}: {what}")
    }

    fn outgoing(&self, subject: String, body: String) -> OutboxMessage {
        let id = format!("msg_{:016x}{:016x}", Stamp::random().0, Stamp::random().0);
        OutboxMessage {
            settled: Vec::new(),
            id,
            topic: self.topic,
            source: self.source.as_ref().map(|source| source.id),
            subject,
            link: None,
            body,
            html: None,
        }
    }
}

/// At least one message, and as many as it takes to hold every entry.
pub fn compose(notice: &Notice<'_>, format: Channel) -> Vec<OutboxMessage> {
    match (&notice.report, format) {
        (Some(report), _) => report::messages(notice, report, format),
        (None, Channel::Webhook) => webhook::messages(notice),
        (None, Channel::WebPush) => vec![web_push::message(notice)],
        (None, _) => prose::messages(notice, format),
    }
}

/// Cuts parts of these sizes into runs of at most `most` parts and `room` bytes. A larger part has a run of its own.
fn runs(sizes: impl IntoIterator<Item = usize>, most: usize, room: usize) -> Vec<std::ops::Range<usize>> {
    let (mut runs, mut run, mut used) = (Vec::new(), 0..0, 0);
    for (index, size) in sizes.into_iter().enumerate() {
        if !run.is_empty() && (run.len() == most || used + size > room) {
            runs.push(std::mem::replace(&mut run, index..index));
            used = 0;
        }
        run.end += 1;
        used += size;
    }
    runs.push(run);
    runs
}
