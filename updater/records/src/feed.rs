//! Output feeds: stored entries, for any feed reader.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use utoipa::ToSchema;

/// The body of `POST /api/v1/feeds`. An entry must meet all that is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewFeed {
    /// An id, a URL or a name. Pushed entries are only in a feed that names their source.
    pub source: Option<String>,
    pub tag: Option<String>,
    /// Words that must all be in the title or the text.
    pub search: Option<String>,
    /// In the query language.
    pub query: Option<String>,
    /// The name of a topic.
    pub topic: Option<String>,
}

/// A source, a tag or a search as a feed. Whoever has one of its addresses can read it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Feed {
    pub id: String,
    pub title: String,
    pub source: Option<SourceId>,
    pub tag: Option<String>,
    pub search: Option<String>,
    pub query: Option<String>,
    pub topic: Option<String>,
    pub created: Time,
    /// The unguessable part of `/feeds/{key}.atom` and `/feeds/{key}.json`.
    pub key: String,
    /// Its address as Atom.
    pub atom: String,
    /// Its address as JSON Feed.
    pub json: String,
}
