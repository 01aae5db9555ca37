//! The page that an entry links to.

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::WarcRecord;
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use utoipa::ToSchema;

shinchaku_shared::words! {
    #[derive(Default, ToSchema)]
    pub enum ArticleState {
        #[default]
        Pending = "pending",
        Read = "read",
        Failed = "failed",
    }
}

/// What was read at an entry's link, for a source with `full_text`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Article {
    pub state: ArticleState,
    /// Why the last attempt failed.
    pub reason: Option<Reason>,
    pub message: Option<String>,
    /// Where it was read, after redirects.
    pub url: Option<String>,
    /// The address that the page gives as its original.
    pub canonical: Option<String>,
    /// Plain text.
    pub title: Option<String>,
    /// Sanitized HTML.
    pub content: Option<String>,
    pub published: Option<Time>,
    /// Where the page was archived, for a source with `archive`.
    pub warc: Option<WarcRecord>,
}
