//! Entries, and how they are looked up.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::message::Enclosure;
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

/// An article, episode, URL or message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    /// Its place in the order of storing, for good.
    pub cursor: Cursor,
    pub source: SourceId,
    /// The publisher's.
    pub id: Option<String>,
    pub link: Option<String>,
    /// Plain text.
    pub title: Option<String>,
    /// Sanitized HTML.
    pub summary: Option<String>,
    /// Sanitized HTML.
    pub content: Option<String>,
    pub authors: Vec<String>,
    pub categories: Vec<String>,
    pub enclosures: Vec<Enclosure>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub first_seen: Time,
    /// From 1; each edit raises it.
    pub revision: u32,
    /// Whether it was there at the source's first poll.
    pub initial: bool,
    /// Whether it passes the source's filter.
    pub matched: bool,
}

/// The query of `GET /api/v1/entries` and `GET /api/v1/events`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct EntryQuery {
    pub after: Option<String>,
    pub limit: Option<u32>,
    /// An id, a URL or a name.
    pub source: Option<String>,
    pub tag: Option<String>,
    /// Published then or later; for an entry with no date, first seen then or later.
    pub since: Option<Time>,
    /// Words that must all be in the title or the text, whatever their case and width.
    pub search: Option<String>,
    /// Adds the entries that a filter hides.
    pub filtered: bool,
    /// Pages backwards from the newest; `after` then means older than.
    pub newest_first: bool,
}
