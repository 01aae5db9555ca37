//! Sources, and the ways to add them.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

use crate::{Audit, Choice, Doubt, Poll};

/// Something that is watched.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub id: SourceId,
    /// With credentials redacted. A push source has none.
    pub url: Option<String>,
    pub kind: Kind,
    /// The page that it stands for, with which audits compare it.
    pub site: Option<String>,
    /// Set while it may not show what its site publishes.
    pub doubt: Option<Doubt>,
    /// As given, else the title of its first document.
    pub name: Option<String>,
    /// For a push source, once mail is switched on: where to send it mail. Only the admin is shown it.
    #[serde(default)]
    pub mail_address: Option<String>,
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
    pub last_audit: Option<Audit>,
    /// In the answer to adding it: why discovery chose to watch it this way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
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
    /// An entry must match this, in the query language.
    pub query: Option<String>,
    /// A CSS selector for a page's items, or the path to those in JSON, such as `$.data.items`.
    pub select: Option<String>,
    pub select_link: Option<String>,
    pub select_title: Option<String>,
    pub select_date: Option<String>,
    /// Whether a page or JSON in which the list is not found counts as empty, and not as failed.
    pub allow_empty: bool,
    /// Parameters of links that do not tell one entry from another, beside session ids and tracking parameters.
    pub ignore_params: Vec<String>,
    /// The zone of dates that name none.
    pub time_zone: Option<String>,
    /// Whether it is tried after a network failure, to tell our fault from a site's.
    pub control: bool,
    /// The reason for not obeying robots.txt.
    pub ignore_robots: Option<String>,
    /// `Name: value` lines, sent to the source's own origin only. Values are shown as `***`.
    pub headers: Vec<String>,
    /// An `http`, `https` or `socks5` URL, or `direct` for none; the setting `PROXY` unless given. Credentials are
    /// shown as `***`.
    pub proxy: Option<String>,
    /// Whether it is left to an outside crawler.
    pub external: bool,
    /// Whether its own host may be a private address.
    pub allow_private: bool,
    /// Whether each new entry's link is fetched and read.
    pub full_text: bool,
    /// With `full_text`: for how many of the entries that were there before, newest first. 20 unless given.
    pub backlog: Option<u32>,
    /// Whether its requests and their responses are written to WARC files.
    pub archive: bool,
    /// Whether a browser draws its pages: its own, those that audit it, and its articles.
    pub render: bool,
    /// With `render`: its own page has its list without a browser, so polls use none. Discovery sets this.
    pub plain_polls: bool,
}

impl Options {
    pub fn backlog(&self) -> u32 {
        self.backlog.unwrap_or(20)
    }
}

/// The body of `POST /api/v1/sources`. `PATCH` takes the same fields and `paused`, as a JSON merge patch.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct NewSource {
    /// Left out for a push source, which needs a name.
    pub url: Option<String>,
    /// `auto` (the default), `feed`, `sitemap`, `page`, `json` or `push`.
    pub kind: Option<String>,
    pub name: Option<String>,
    /// Adds it as it is, without discovery and without asking for a first poll.
    pub no_fetch: bool,
    /// A person has looked at it, so weak evidence raises no doubt.
    pub trust: bool,
    /// With a kind: the page that it stands for, as a candidate of `POST /api/v1/discover` gives it.
    pub site: Option<String>,
    /// With a kind: the message of that candidate's doubt.
    pub doubt: Option<String>,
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

/// The query of `POST /api/v1/import`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct ImportQuery {
    /// Drops each `ignore_robots` that the file has.
    pub no_overrides: bool,
    /// A tag for each source that is added, beside those that the file gives it.
    pub tag: Option<String>,
    /// For sources to which the file gives no zone; the setting `TIME_ZONE` unless given.
    pub time_zone: Option<String>,
}

/// What came of an import.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub added: u64,
    pub existing: u64,
    pub rejected: Vec<Rejected>,
    /// The sources for which the file switches robots.txt off.
    #[serde(default)]
    pub robots_overrides: Vec<RobotsOverride>,
}

/// One line of the answer to `POST /api/v1/import/discover`: what came of one address.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Discovered {
    /// Its place among the file's addresses, from 1. Lines come in the order in which addresses are done.
    pub position: u64,
    /// How many lines there will be.
    pub total: u64,
    /// As in the file, with credentials redacted.
    pub url: String,
    /// `null` if it is not watched.
    pub source: Option<Source>,
    /// False if it was watched already.
    pub added: bool,
    /// The title of its newest entry, or else that entry's link.
    pub headline: Option<String>,
    /// Why it needs a look.
    pub trouble: Option<String>,
    pub robots_override: Option<RobotsOverride>,
}

/// An outline that has `ignore_robots`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct RobotsOverride {
    pub url: String,
    pub reason: String,
    /// Whether it was dropped, because of `no_overrides`.
    pub dropped: bool,
}

/// A line or outline that could not be imported.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rejected {
    pub url: String,
    pub cause: String,
}
