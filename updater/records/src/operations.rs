//! Parked messages, and tokens.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::time::Time;
use shinchaku_shared::words;
use utoipa::ToSchema;

/// A message that failed by itself, and waits to be replayed or dropped.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DeadMessage {
    pub id: String,
    pub queue: String,
    /// The stage that could not handle it.
    pub stage: String,
    pub source: Option<SourceId>,
    pub poll: Option<PollId>,
    pub cause: String,
    pub attempts: u32,
    pub at: Time,
    pub bytes: u64,
    /// What it holds, in a line.
    pub summary: String,
}

/// The body of `POST /api/v1/dead/replay`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Replay {
    pub ids: Vec<String>,
    pub all: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Replayed {
    pub replayed: Vec<DeadMessage>,
    /// Those that failed again at once and stay parked, each with its new cause.
    pub failed: Vec<DeadMessage>,
    /// The polls that were asked for in place of replayed jobs, and can be waited on.
    pub polls: Vec<PollId>,
}

words! {
    /// What a token other than the admin's may do.
    #[derive(ToSchema)]
    pub enum Scope {
        Read = "read",
        /// Push entries to one source.
        Push = "push",
        /// Take leases, hand documents back, and use Fastladder's crawler API.
        Crawl = "crawl",
        /// Read, mark, star and pin, as the reader with the token's name.
        Reader = "reader",
    }
}

/// The body of `POST /api/v1/tokens`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub scope: Scope,
    pub name: Option<String>,
    /// For `push`: an id, a URL or a name.
    pub source: Option<String>,
    /// For `reader`: whether it may add sources.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_subscribe: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: String,
    pub name: Option<String>,
    pub scope: Scope,
    pub source: Option<SourceId>,
    #[serde(default)]
    pub may_subscribe: bool,
    pub created: Time,
    /// Only in the answer to making it: just a hash is stored.
    pub token: Option<String>,
}
