//! A job: one URL to poll, with all that a fetcher and a parser need to know about it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::ids::{Digest, PollId, SourceId, Stamp, TargetId};
use crate::proxy::Proxy;
use crate::time::Time;

crate::words! {
    /// What a source is, and so how its documents are read.
    #[derive(Default, utoipa::ToSchema)]
    pub enum Kind {
        #[default]
        Feed = "feed",
        Sitemap = "sitemap",
        Page = "page",
        Push = "push",
        Json = "json" since 2,
    }
}

crate::words! {
    /// What a job is for. Every kind is leased, parked and replayed in the same way.
    #[derive(Default, utoipa::ToSchema)]
    pub enum JobKind {
        /// Reads a source's own URL, one of its child sitemaps, or an older page of its feed.
        #[default]
        Poll = "poll",
        /// Compares a source with a page of its site.
        Audit = "audit" since 2,
        /// Fetches the page that an entry links to.
        Article = "article" since 2,
    }
}

/// Names a job. It travels unchanged from the lease to the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub poll: PollId,
    pub source: SourceId,
    /// When the source was added. After a restore an id may be given out again; the pair is not.
    pub source_added: Time,
    pub target: TargetId,
    /// The stamp that the target had when it was leased. A cache record with another is ignored.
    pub stamp: Option<Stamp>,
    /// A digest of the URL, [`Access`] and [`ReadAs`] that the job was given.
    pub options: Digest,
    /// When the lease runs out. A job that is met later than this is dropped.
    pub deadline: Time,
    #[serde(with = "crate::codec::since_v2")]
    pub kind: JobKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub ticket: Ticket,
    pub url: Url,
    pub access: Access,
    pub read_as: ReadAs,
    /// How long the host is known to need between the starts of two requests. The broker spaces its jobs by this.
    pub pace: Duration,
    /// Whether the stamp was given moments ago, so that its receipt may still be on its way to the cache.
    pub fresh_stamp: bool,
    /// The digest of the robots.txt that the updater has on record for this target.
    pub robots: Option<Digest>,
    pub control: Option<Control>,
}

/// A job with [`Access::render`], which has a queue of its own. On the wire it is a [`Job`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenderJob(pub Job);

impl From<RenderJob> for Job {
    fn from(job: RenderJob) -> Job {
        job.0
    }
}

/// What a source's requests may do that others may not.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Access {
    /// The source's own URL. Its credentials and `headers` go to its origin only.
    pub home: Url,
    pub headers: Vec<(String, String)>,
    /// Whether the host of `home`, and it alone, may be a private address.
    pub allow_private: bool,
    /// The person's reason for not obeying robots.txt.
    pub ignore_robots: Option<String>,
    /// The source's own proxy, which overrides the fetcher's setting.
    #[serde(with = "crate::codec::since_v2")]
    pub proxy: Option<Proxy>,
    /// Whether its requests and their responses are written to the fetcher's archive.
    #[serde(with = "crate::codec::since_v2")]
    pub archive: bool,
    /// Whether an HTML page is drawn by a browser before it is read.
    #[serde(with = "crate::codec::since_v2")]
    pub render: bool,
}

impl Access {
    /// Whether the URL is on the source's host. `allow_private` and `ignore_robots` apply to that host only, so that
    /// a redirect or a link cannot carry them to another.
    pub fn is_own_host(&self, url: &Url) -> bool {
        crate::address::host(url) == crate::address::host(&self.home)
    }

    /// The reason for which robots.txt does not bind a request to this URL.
    pub fn robots_override(&self, url: &Url) -> Option<&str> {
        self.ignore_robots.as_deref().filter(|_| self.is_own_host(url))
    }

    /// No rights beyond those of any request.
    pub fn plain(home: Url) -> Self {
        let (headers, allow_private, ignore_robots, proxy, archive, render) = Default::default();
        Access { home, headers, allow_private, ignore_robots, proxy, archive, render }
    }
}

impl std::fmt::Debug for Access {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Access({})", crate::address::redact(self.home.as_str()))
    }
}

/// How a document is to be read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadAs {
    pub kind: Kind,
    /// A page's items, or the path to those in JSON. Without it, the list is found.
    pub select: Option<String>,
    pub select_link: Option<String>,
    pub select_title: Option<String>,
    pub select_date: Option<String>,
    /// The zone of dates that name none; UTC otherwise.
    pub time_zone: Option<String>,
    /// Whether a page or JSON in which the list is not found counts as empty.
    #[serde(with = "crate::codec::since_v2")]
    pub allow_empty: bool,
    /// Whether all of the document's leads are wanted, as in discovery and audits. A page then needs no list.
    #[serde(with = "crate::codec::since_v2")]
    pub survey: bool,
    /// For a sitemap on another host: the site whose robots.txt names it, and whose URLs it may therefore list.
    #[serde(with = "crate::codec::since_v2")]
    pub site: Option<Url>,
}

/// A feed that is known to work, tried after a network failure to tell our fault from the site's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub url: Url,
    pub access: Access,
}
