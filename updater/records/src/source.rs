//! Sources, and the ways to add them.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

use crate::Poll;

/// Something that is watched.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub id: SourceId,
    /// With credentials redacted. A push source has none.
    pub url: Option<String>,
    pub kind: Kind,
    /// As given, else the title of its first document.
    pub name: Option<String>,
    pub paused: bool,
    pub added: Time,
    #[serde(flatten)]
    pub options: Options,
    pub interval_seconds: Option<u64>,
    /// Why it has that interval, in a few words.
    pub interval_reason: Option<String>,
    pub next_poll: Option<Time>,
    /// How long an entry stays in the document.
    pub window_seconds: Option<u64>,
    /// Doubts about its settings, such as an `every` that is too slow for the window.
    pub warnings: Vec<String>,
    /// How many entries it has had.
    pub entries: u64,
    /// When a poll last told what the source holds.
    pub last_good_poll: Option<Time>,
    pub last_poll: Option<Poll>,
    /// In the answer to adding it: the poll that was asked for, and can be waited on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_poll: Option<PollId>,
}

impl Source {
    /// What to call it: its name, else its URL.
    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.url.as_deref()).unwrap_or_default()
    }
}

/// How a source is fetched, read and filtered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Options {
    pub tags: Vec<String>,
    /// A fixed interval, such as `15m`.
    pub every: Option<String>,
    /// An entry must have one of these words in its title or text.
    pub include: Vec<String>,
    /// An entry must have none of these.
    pub exclude: Vec<String>,
    /// A CSS selector for a page's items.
    pub select: Option<String>,
    pub select_link: Option<String>,
    pub select_title: Option<String>,
    pub select_date: Option<String>,
    /// The zone of dates that name none.
    pub time_zone: Option<String>,
    /// Whether it is tried after a network failure, to tell our fault from a site's.
    pub control: bool,
    /// The reason for not obeying robots.txt.
    pub ignore_robots: Option<String>,
    /// `Name: value` lines, sent to the source's own origin only. Values are shown as `***`.
    pub headers: Vec<String>,
    /// Whether it is left to an outside crawler.
    pub external: bool,
    /// Whether its own host may be a private address.
    pub allow_private: bool,
}

/// The body of `POST /api/v1/sources`. `PATCH` takes the same fields and `paused`, as a JSON merge patch.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct NewSource {
    /// Left out for a push source, which needs a name.
    pub url: Option<String>,
    /// `auto` (the default), `feed`, `sitemap`, `page` or `push`.
    pub kind: Option<String>,
    pub name: Option<String>,
    /// Adds it as it is, without discovery and without asking for a first poll.
    pub no_fetch: bool,
    #[serde(flatten)]
    pub options: Options,
}

/// The query of `GET /api/v1/sources`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
pub struct SourceQuery {
    pub after: Option<String>,
    pub limit: Option<u32>,
    pub tag: Option<String>,
    /// An id, a URL or a name. The answer is that one source, or an error that says why there is none or several.
    pub find: Option<String>,
}

/// What came of an import.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub added: u64,
    pub existing: u64,
    pub rejected: Vec<Rejected>,
}

/// A line or outline that could not be imported.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rejected {
    pub url: String,
    pub cause: String,
}
