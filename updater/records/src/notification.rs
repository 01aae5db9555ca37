//! Where news is sent.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::words;
use utoipa::ToSchema;

words! {
    /// What a notification is sent for.
    #[derive(ToSchema)]
    pub enum Event {
        New = "new",
        Updated = "updated",
        /// A source goes blind or has a gap, and when it recovers.
        Problem = "problem",
        /// The answer of `why`, once a day.
        Digest = "digest",
    }
}

words! {
    /// The form in which a target takes messages.
    #[derive(ToSchema)]
    pub enum Channel {
        Webhook = "webhook",
        Slack = "slack",
        Discord = "discord",
        Ntfy = "ntfy",
        Mail = "mail",
    }
}

/// The body of `POST /api/v1/notifications`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewNotification {
    /// `http(s)://…`, or `smtp(s)://USER:PASSWORD@HOST:PORT?from=ADDRESS&to=ADDRESS`.
    pub url: String,
    /// Told from the URL unless given.
    pub format: Option<Channel>,
    /// Ids, URLs or names.
    pub sources: Vec<String>,
    pub tags: Vec<String>,
    pub include: Vec<String>,
    /// `new` and `problem` unless given.
    pub on: Vec<Event>,
    /// The key of a webhook's signatures; generated unless given.
    pub secret: Option<String>,
    /// Whether the URL's own host may be a private address.
    pub allow_private: bool,
}

/// A place to send news to, and which news.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Notification {
    pub id: String,
    /// With its secrets redacted.
    pub url: String,
    pub format: Channel,
    pub sources: Vec<SourceId>,
    pub tags: Vec<String>,
    pub include: Vec<String>,
    pub on: Vec<Event>,
    /// Only in the answer to adding it.
    pub secret: Option<String>,
    /// How many messages it is still owed.
    pub owed: u64,
    /// Why the last delivery failed, if it did.
    pub last_error: Option<String>,
}

/// The answer to `POST /api/v1/notifications/{id}/test`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NotificationTest {
    pub delivered: bool,
    pub message: String,
}
