//! Entries as they are stored, with none skipped when a connection breaks.

use std::time::Duration;

use anyhow::Result;
use axum::body::BodyDataStream;
use axum::http::{HeaderName, Method};
use futures_util::StreamExt;
use shinchaku_records::{Entry, EntryQuery, Page};

use super::Api;
use super::transport::Transport;
use crate::error::Fault;

/// The pause before a server is tried again, and between two looks at the database.
const PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Follower<'a> {
    api: &'a Api,
    /// Its `after` is the cursor of the last entry that was given out.
    query: EntryQuery,
    stream: Option<(BodyDataStream, Events)>,
    /// Whether the last attempt found all that there was, or failed.
    rest: bool,
}

impl<'a> Follower<'a> {
    pub(crate) fn new(api: &'a Api, query: EntryQuery) -> Self {
        Follower { api, query, stream: None, rest: false }
    }

    /// The next entries; perhaps none. After an error it may be called again, and goes on where it was.
    pub(crate) async fn next(&mut self) -> Result<Vec<Entry>> {
        if std::mem::replace(&mut self.rest, true) {
            tokio::time::sleep(PAUSE).await;
        }
        match self.api.transport {
            Transport::Http { .. } => self.listen().await,
            // Another process may be the one that stores entries, and its events do not reach this one.
            Transport::InProcess(_) => self.look().await,
        }
    }

    async fn look(&mut self) -> Result<Vec<Entry>> {
        let page: Page<Entry> = self.api.query("/entries", &self.query).await?;
        (self.query.after, self.rest) = (Some(page.next), !page.more);
        Ok(page.items)
    }

    async fn listen(&mut self) -> Result<Vec<Entry>> {
        let Some((mut stream, mut events)) = self.stream.take() else {
            // A stream that is given no cursor starts at the present, so catch up first to have one.
            let missed = self.look().await?;
            if missed.is_empty() && self.rest {
                let route = format!("/events?{}", serde_urlencoded::to_string(&self.query)?);
                let resume = HeaderName::from_static("last-event-id");
                let call = self.api.call(Method::GET, &route).header(resume, self.query.after.as_deref());
                self.stream = Some((call.stream().await?.1.into_data_stream(), Events::default()));
            }
            self.rest = false;
            return Ok(missed);
        };
        let chunk = stream.next().await.ok_or_else(|| Fault::unavailable("the server ended the stream of events"))?;
        let chunk = chunk.map_err(|error| self.api.transport.lost(&error.into()))?;
        let entries =
            events.feed(&chunk).iter().map(|data| serde_json::from_slice(data)).collect::<Result<Vec<Entry>, _>>()?;
        if let Some(last) = entries.last() {
            self.query.after = Some(last.cursor.to_string());
        }
        (self.stream, self.rest) = (Some((stream, events)), false);
        Ok(entries)
    }
}

/// Cuts a stream of server-sent events into the data of each.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
}

impl Events {
    fn feed(&mut self, chunk: &[u8]) -> Vec<Vec<u8>> {
        let mut complete = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if !piece.ends_with(b"\n") {
                break;
            }
            if let Some(data) = self.line.strip_prefix(b"data:") {
                self.data.extend_from_slice(data.trim_ascii());
            } else if self.line.trim_ascii().is_empty() && !self.data.is_empty() {
                complete.push(std::mem::take(&mut self.data));
            }
            self.line.clear();
        }
        complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_stream_is_cut() {
        let stream =
            ": alive\n\nid: 1\ndata: {\"title\":\"新着\"}\n\nid: 2\r\ndata:{}\r\n\r\ndata: {\"unfinished".as_bytes();
        for size in 1..stream.len() {
            let mut events = Events::default();
            let found: Vec<_> = stream.chunks(size).flat_map(|chunk| events.feed(chunk)).collect();
            assert_eq!(found, ["{\"title\":\"新着\"}".as_bytes(), b"{}"], "chunks of {size}");
        }
    }
}
