//! The JSON of the API and of `--json`.
//!
//! Programs are written against these names: a field may be added, but never renamed or taken away.

mod article;
mod audit;
mod crawler;
mod discovery;
mod entry;
mod feed;
mod health;
mod notification;
mod operations;
mod poll;
mod reader;
mod report;
mod skipped;
mod source;
mod topic;

pub use article::{Article, ArticleState};
pub use audit::{Audit, Doubt, Verdict};
pub use crawler::{FastladderFeed, Fetched, Lease, LeaseQuota};
pub use discovery::{Candidate, Choice, Discover, Discovery, Preview, Proposal, Repair, Tried};
pub use entry::{Entry, EntryQuery};
pub use feed::{Feed, NewFeed};
pub use health::{Problem, QueueDepth, SourceState, State, Status, Why, WhyQuery, Worker};
pub use notification::{
    Channel, Delivery, DeliveryState, Event, NewNotification, Notification, NotificationTest, PushKeys, Topic, VapidKey,
};
pub use operations::{DeadMessage, NewToken, Replay, Replayed, Scope, Token};
pub use poll::{Asked, AskedPolls, Gap, Poll, PollRequest, PollsDone, Robots, RobotsRecord};
pub use reader::{
    MarkedEntry, MarkedEntryQuery, Marks, NewSubscription, ReadAll, Reader, Share, Sharing, Subscription,
    SubscriptionChange, SubscriptionStatus, Tag,
};
pub use report::{Language, Report, ReportFormat, ReportQuery, ReportSchedule, Reprint, Section, Story};
use serde::{Deserialize, Serialize};
pub use skipped::{SkipReason, SkippedQuery, SkippedUrl};
pub use source::{
    Discovered, ImportQuery, Imported, NewSource, Options, Rejected, RobotsOverride, Source, SourceQuery,
};
pub use topic::SavedTopic;
use utoipa::{IntoParams, ToSchema};

/// One page of a list.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `after` of the next page. It is there on an empty page too.
    pub next: String,
    /// Whether the next page may hold something already. A search can end a page early, even with no items.
    pub more: bool,
}

/// Which page of a list is wanted.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
pub struct Paging {
    pub after: Option<String>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u32>,
}

/// The body of every error: a problem document as in RFC 9457.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Refusal {
    pub title: String,
    pub status: u16,
    /// The cause, and the way out where there is one.
    pub detail: String,
    /// A word for programs, such as `invalid`, `not_found`, `exists`, `unavailable`, or a poll's reason.
    pub reason: String,
    /// What discovery tried, when it found no way to watch a site.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<Tried>,
}
