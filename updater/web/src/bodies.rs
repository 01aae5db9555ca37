//! The schemas of bodies that are read field by field, and so have no record of their own.
#![expect(dead_code, reason = "only their schemas are used")]

use shinchaku_records::Options;
use shinchaku_shared::message::{Enclosure, Kind};
use utoipa::ToSchema;

/// A JSON merge patch (RFC 7396): what is left out stays, and `null` resets an option.
#[derive(ToSchema)]
pub(crate) struct SourcePatch {
    url: Option<String>,
    kind: Option<Kind>,
    name: Option<String>,
    paused: Option<bool>,
    /// The page that it stands for. Given with another address or list, audits expect all of that page's news.
    site: Option<String>,
    /// `true` drops the present doubt, and `false` lets the same evidence raise it again.
    trust: Option<bool>,
    #[serde(flatten)]
    options: Options,
}

/// An entry to be stored. It needs one of `id`, `link`, `title`, `summary` and `content`.
#[derive(ToSchema)]
pub(crate) struct PushedEntry {
    /// Entries are told apart by `id`, else by `link`, else by all their fields.
    id: Option<String>,
    link: Option<String>,
    /// Plain text.
    title: Option<String>,
    /// HTML.
    summary: Option<String>,
    /// HTML.
    content: Option<String>,
    authors: Option<Vec<String>>,
    categories: Option<Vec<String>>,
    enclosures: Option<Vec<Enclosure>>,
    /// The address of a picture.
    image: Option<String>,
    duration_seconds: Option<u64>,
    /// A date in any form that feeds use.
    published: Option<String>,
    updated: Option<String>,
}

/// One entry, or a list.
#[derive(ToSchema)]
#[serde(untagged)]
pub(crate) enum PushedEntries {
    One(Box<PushedEntry>),
    Several(Vec<PushedEntry>),
}

/// An item, and the feed that it belongs to.
#[derive(ToSchema)]
pub(crate) struct UpdateFeed {
    /// Names the source. It is required, here or in `json`.
    feedlink: Option<String>,
    /// With it a missing source is made as a push source, and without it as a feed to be polled.
    feedtitle: Option<String>,
    feeddescription: Option<String>,
    link: Option<String>,
    guid: Option<String>,
    title: Option<String>,
    /// HTML.
    body: Option<String>,
    author: Option<String>,
    category: Option<String>,
    published_date: Option<String>,
    /// Any of the other fields, as a JSON object.
    json: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct UpdateFeeds {
    /// A JSON list of objects with the fields of `/rpc/update_feed`.
    feeds: String,
}

#[derive(ToSchema)]
pub(crate) struct Updated {
    result: bool,
}
