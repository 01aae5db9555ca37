//! What follows a job: the document, the report, and the receipt after the commit.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{ReadAs, Reading, Ticket};
use crate::body::Body;
use crate::ids::{Digest, Stamp, TargetId};
use crate::outcome::{Blame, Failure, RobotsDecision};
use crate::time::Time;

/// What the fetcher saw of a request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    /// The fetcher's name; empty when no fetcher was involved.
    pub fetcher: String,
    /// When the request began.
    pub at: Time,
    /// How long the site took, without the wait for its turn.
    pub took: Duration,
    pub status: Option<u16>,
    pub content_type: Option<String>,
    /// The size of the body after decompression.
    pub bytes: Option<u64>,
    /// Where redirects led, if there were any. Holds no credentials.
    pub redirected_to: Option<Url>,
    /// Whether every one of those redirects was permanent.
    pub permanent: bool,
    pub validators: Validators,
    /// The hash of a 2xx body, without what carries no content.
    pub body_hash: Option<Digest>,
    /// How long `Cache-Control` or `Expires` says that the document stays fresh.
    pub fresh_for: Option<Duration>,
    /// From `Retry-After`, up to a day: the host that answered last, and how long it asks us to stay away.
    pub retry_after: Option<(String, Duration)>,
    /// The host's `Crawl-delay`, up to its limit.
    pub crawl_delay: Option<Duration>,
    pub robots: Option<RobotsVerdict>,
    /// From the `Link` header.
    pub hub: Option<Url>,
    /// From the `Link` header.
    pub topic: Option<Url>,
    pub blame: Option<Blame>,
    /// The start of a response that could not be used.
    pub excerpt: Option<String>,
    pub warnings: Vec<String>,
    /// Where the last response was archived.
    #[serde(with = "crate::codec::since_v2")]
    pub warc: Option<WarcRecord>,
}

/// A response or revisit record in a WARC file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct WarcRecord {
    /// The file's name, within the archive folder of the fetcher that wrote it.
    pub file: String,
    /// Where the record's gzip member starts, in bytes.
    pub offset: u64,
    /// Its `WARC-Payload-Digest`.
    pub digest: String,
}

/// `ETag` and `Last-Modified`, exactly as received.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validators {
    pub etag: Option<Vec<u8>>,
    pub last_modified: Option<Vec<u8>>,
}

/// The decision for the last hop of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RobotsVerdict {
    pub decision: RobotsDecision,
    /// The deciding line, such as `Disallow: /private/`.
    pub rule: Option<String>,
    /// Why there was no file, or the person's reason for overriding it.
    pub note: Option<String>,
    pub file: Option<RobotsFile>,
}

/// The robots.txt behind a decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RobotsFile {
    /// Such as `https://example.com`.
    pub origin: String,
    /// Of the origin and the text together.
    pub digest: Digest,
    pub fetched: Time,
    /// Left out when the job showed that the updater has it.
    pub text: Option<String>,
}

/// A body to be read: from a fetcher to a parser.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub ticket: Ticket,
    /// Where the body came from, after redirects and without credentials.
    pub url: Url,
    pub read_as: ReadAs,
    pub fetch: Fetch,
    pub body: Body,
    /// The fingerprints of the last committed document.
    pub seen: Vec<Digest>,
    /// For a sitemap, the robots.txt that its URLs must pass.
    pub robots: Option<String>,
}

/// The end of a job: from a fetcher or a parser to the updater.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub ticket: Ticket,
    pub fetch: Fetch,
    pub finding: Finding,
}

impl Report {
    /// What the parser found, if a document was read.
    pub fn reading(&self) -> Option<&Reading> {
        if let Finding::Read(reading) = &self.finding { Some(reading) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    /// The site answered 304 to our validators.
    NotModified,
    /// The body has the hash of the last committed one. `new_validators` says whether the cache's are out of date.
    SameBody {
        new_validators: bool,
    },
    Read(Box<Reading>),
    Failed(Failure),
    /// The host's turn did not come soon enough. This is no poll: the job is leased again, after `wait`.
    HandedBack {
        wait: Duration,
    },
}

/// The receipts of one commit: from the updater to a fetcher's cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipts(pub Vec<Receipt>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub target: TargetId,
    pub stamp: Stamp,
    pub validators: Validators,
    /// `None` renews only the validators, and only of a record that has this stamp.
    pub document: Option<Remembered>,
}

/// What the cache keeps of a committed document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub body_hash: Option<Digest>,
    pub seen: Vec<Digest>,
}
