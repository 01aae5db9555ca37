//! Where news is sent.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use shinchaku_shared::words;
use utoipa::ToSchema;

use crate::{Language, ReportSchedule};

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
        /// The news by topic, once a day.
        Report = "report",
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
        WebPush = "webpush",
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
    /// Whether the reprints of a story that it has had are left out.
    #[serde(default)]
    pub once: bool,
    /// In the query language.
    pub query: Option<String>,
    /// The name of a topic.
    pub topic: Option<String>,
    /// The time of day of its report, such as `07:30`; `07:00` unless given.
    pub at: Option<String>,
    /// The zone of that time; the setting `TIME_ZONE` unless given.
    pub time_zone: Option<String>,
    /// The language of its report.
    pub lang: Option<Language>,
    /// `new` and `problem` unless given.
    pub on: Vec<Event>,
    /// The key of a webhook's signatures; generated unless given.
    pub secret: Option<String>,
    /// Whether the URL's own host may be a private address.
    pub allow_private: bool,
    /// For Web Push, where the URL is a browser's endpoint: the keys of its subscription.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<PushKeys>,
}

/// The `keys` of a browser's `PushSubscription`, in base64url.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}

/// The answer to `POST /api/v1/web-push/key`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VapidKey {
    /// The `applicationServerKey` to subscribe with, in base64url.
    pub public_key: String,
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
    /// Whether the reprints of a story that it has had are left out.
    #[serde(default)]
    pub once: bool,
    pub on: Vec<Event>,
    pub query: Option<String>,
    pub topic: Option<String>,
    /// `null` unless it takes reports.
    pub report: Option<ReportSchedule>,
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

words! {
    /// What a message tells: the `type` of a webhook's body.
    #[derive(ToSchema)]
    pub enum Topic {
        New = "entries.new",
        Updated = "entries.updated",
        Problem = "source.problem",
        Recovered = "source.recovered",
        Digest = "digest",
        Report = "report",
        Test = "test",
    }
}

words! {
    /// How far a message has got.
    #[derive(ToSchema)]
    pub enum DeliveryState {
        Pending = "pending",
        Delivered = "delivered",
        /// It failed for a day or was answered with 410 Gone, and waits among the parked messages.
        Parked = "parked",
    }
}

/// One message to one notification's address.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub id: String,
    pub notification: String,
    /// The same on every attempt, and after a replay.
    pub webhook_id: String,
    #[serde(rename = "type")]
    pub topic: Topic,
    pub source: Option<SourceId>,
    /// What it tells, in a line.
    pub summary: String,
    pub state: DeliveryState,
    pub created: Time,
    pub attempts: u32,
    pub last_attempt: Option<Time>,
    /// `null` unless it is pending.
    pub next_attempt: Option<Time>,
    /// Why the last attempt failed, if it did.
    pub last_error: Option<String>,
}
