//! Readers: their subscriptions and marks, and which sources are shared with them.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

use crate::{Entry, State};

/// A source as one reader has it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Subscription {
    pub source: SourceId,
    /// The reader's own, else the source's name.
    pub title: String,
    /// Without credentials. A push source has none.
    pub url: Option<String>,
    /// The page that the source stands for.
    pub site: Option<String>,
    /// The reader's own, else the source's tags.
    pub folders: Vec<String>,
    /// From 0 to 5. `/read` lists the highest first.
    pub rating: u32,
    /// False once the reader has unsubscribed.
    pub subscribed: bool,
}

/// A subscription with what it holds, and whether that can be believed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SubscriptionStatus {
    #[serde(flatten)]
    pub subscription: Subscription,
    pub unread: u64,
    /// When its latest entry was first seen.
    pub newest: Option<Time>,
    /// Its state in the last 24 hours, if it was not fully observed.
    pub trouble: Option<State>,
    /// That trouble in plain words.
    pub message: Option<String>,
}

/// The body of `POST /api/v1/reader/subscriptions`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSubscription {
    /// A feed, or a page on which one can be found.
    pub url: String,
    pub title: Option<String>,
    pub folders: Option<Vec<String>>,
}

/// The body of `PATCH /api/v1/reader/subscriptions/{id}`. What is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SubscriptionChange {
    pub subscribed: Option<bool>,
    /// A blank one brings the source's name back.
    pub title: Option<String>,
    pub folders: Option<Vec<String>>,
    pub rating: Option<u32>,
}

/// An entry with one reader's marks.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MarkedEntry {
    #[serde(flatten)]
    pub entry: Entry,
    pub read: bool,
    pub starred: bool,
    pub pinned: bool,
}

impl Entry {
    /// The HTML that a person reads.
    pub fn fullest_text(&self) -> &str {
        self.full_content().or(self.summary.as_deref()).unwrap_or_default()
    }
}

/// The query of `GET /api/v1/reader/entries`: the entries of all subscriptions, newest first, unless narrowed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct MarkedEntryQuery {
    pub after: Option<String>,
    pub limit: Option<u32>,
    /// An id.
    #[param(value_type = Option<String>)]
    pub source: Option<SourceId>,
    pub folder: Option<String>,
    pub read: Option<bool>,
    pub starred: Option<bool>,
    pub pinned: Option<bool>,
    /// First seen then or later.
    pub seen_since: Option<Time>,
    /// First seen then or earlier.
    pub seen_until: Option<Time>,
    pub oldest_first: bool,
}

/// The body of `POST /api/v1/reader/marks`. A mark that is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Marks {
    pub cursors: Vec<Cursor>,
    pub read: Option<bool>,
    pub starred: Option<bool>,
    pub pinned: Option<bool>,
}

/// The body of `POST /api/v1/reader/read-all`: all subscriptions, unless a source or a folder is named.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadAll {
    /// The highest cursor that was shown. Later entries stay unread.
    pub until: Cursor,
    pub source: Option<SourceId>,
    pub folder: Option<String>,
}

/// Which readers see a source.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Sharing {
    pub source: SourceId,
    /// Whether all readers do, but for those in `hidden_from`.
    pub everyone: bool,
    pub shared_with: Vec<String>,
    pub hidden_from: Vec<String>,
}

/// The body of `POST /api/v1/sources/{id}/sharing`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Share {
    pub shared: bool,
    /// A reader's name. Without one it holds for all readers, and replaces what was set for each.
    pub reader: Option<String>,
}

/// A person who reads.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Reader {
    pub name: String,
    /// How many reader tokens have this name. Marks are kept when the last is revoked.
    pub tokens: u64,
}

/// A tag, with how many sources have it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Tag {
    pub name: String,
    pub sources: u64,
}
