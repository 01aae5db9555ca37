//! Entries, and how they are looked up.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::message::{Enclosure, MailHeaders};
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

use crate::{Article, ArticleState};

/// An article, episode, URL or message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    /// Its place in the order of storing, for good.
    pub cursor: Cursor,
    pub source: SourceId,
    /// The source's present name.
    pub source_name: Option<String>,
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
    /// The address of the picture that stands for it.
    pub image: Option<String>,
    /// The length of its audio or video.
    pub duration_seconds: Option<u64>,
    /// For a mail message, its sender and its list.
    #[serde(default)]
    pub mail: Option<Box<MailHeaders>>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub first_seen: Time,
    /// From 1; each edit raises it.
    pub revision: u32,
    /// Whether it was there at the source's first poll.
    pub initial: bool,
    /// Whether it passes the source's filter.
    pub matched: bool,
    /// What was read at its link, for a source with `full_text`.
    #[serde(default)]
    pub article: Option<Article>,
    /// For a reprint, the cursor of the first entry that told its story. It is known once `once` has been asked for.
    #[serde(default)]
    pub story: Option<Cursor>,
}

impl Entry {
    /// The fullest HTML that it has, its summary aside: that of its article, or else its own content.
    pub fn full_content(&self) -> Option<&str> {
        self.article.as_ref().and_then(|article| article.content.as_deref()).or(self.content.as_deref())
    }

    pub fn has_article_text(&self) -> bool {
        self.article.as_ref().is_some_and(|article| article.state == ArticleState::Read)
    }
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
    /// Published, or else first seen, before then.
    pub until: Option<Time>,
    /// Words that must all be in the title or the text, whatever their case and width.
    pub search: Option<String>,
    /// In the query language: words, `OR`, `-word`, phrases, parentheses, fields and regular expressions.
    pub query: Option<String>,
    /// The name of a topic, whose query must match too.
    pub topic: Option<String>,
    /// Adds the entries that a filter hides.
    pub filtered: bool,
    /// Leaves out the reprints of earlier entries that the same query finds.
    pub once: bool,
    /// Pages backwards from the newest; `after` then means older than.
    pub newest_first: bool,
}
