//! The fetcher's one look into a body: its hash, and whether it is a feed that has moved.

use reqwest::StatusCode;
use shinchaku_parser::FeedAddress;
use shinchaku_shared::address::bare;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Job, Kind};
use shinchaku_shared::outcome::Failure;
use url::{Position, Url};

use super::Poller;
use crate::body_hash::body_hash;
use crate::cache::Hashed;
use crate::web::{Answer, Visit};

/// A document up to this size is hashed sooner than it is handed to another thread.
const SMALL_DOCUMENT_BYTES: usize = 256 << 10;

pub(super) struct Examined {
    pub answer: Answer,
    /// `None` for a 304.
    pub hashed: Option<Hashed>,
    /// The other address that a podcast names as its new one.
    pub moved_to: Option<Url>,
    /// Whether it was reached by a redirect, and turned out to be something other than a feed.
    pub is_no_feed: bool,
}

impl Poller {
    /// `last` is what was noted of the last body. If the same bytes have come again, they are not even decompressed.
    pub(super) async fn examine(
        &self,
        job: &Job,
        visit: &mut Visit<'_>,
        answer: Answer,
        last: Option<Hashed>,
    ) -> Result<Examined, Failure> {
        if answer.response.status == StatusCode::NOT_MODIFIED {
            return Ok(Examined { answer, hashed: None, moved_to: None, is_no_feed: false });
        }
        let (body, kind, limit) = (&answer.response.body, job.read_as.kind, self.web.settings.max_document);
        let place = place(job, &answer.url, answer.robots_digest());
        // The same bytes are other entries under another charset.
        let content_type = visit.fetch.content_type.as_deref().unwrap_or_default();
        let context = Digest::of_parts([&place.0.to_le_bytes(), content_type.as_bytes()]);
        let wire = Digest::of_parts([&context.0.to_le_bytes()[..], &[body.coding as u8], &body.bytes]);
        if let Some(last) = last.filter(|last| last.wire == wire && last.bytes <= limit as u64) {
            return Ok(Examined { answer, hashed: Some(last), moved_to: None, is_no_feed: false });
        }
        let was_redirected = visit.fetch.redirected_to.is_some();
        let look = move |document: &[u8]| {
            let body_hash = body_hash(document, kind, context);
            let is_worth_reading = kind == Kind::Feed && (was_redirected || FeedAddress::may_have_moved(document));
            let address = if is_worth_reading { FeedAddress::of(document) } else { FeedAddress::Same };
            (Hashed { wire, place, body_hash, bytes: document.len() as u64 }, address)
        };
        let is_small = body.bytes.len() <= SMALL_DOCUMENT_BYTES / 4;
        let looked = match is_small.then(|| body.decode(limit.min(SMALL_DOCUMENT_BYTES))) {
            Some(Ok(document)) => Ok(look(&document)),
            _ => self.web.open(body.clone(), look).await,
        };
        let (hashed, address) = looked.inspect_err(|_| visit.fetch.excerpt = Some(body.excerpt()))?;
        let is_no_feed = address == FeedAddress::NotAFeed;
        let moved_to = match address {
            FeedAddress::Moved(url) => Some(bare(url)).filter(|url| is_elsewhere(url, &answer.url)),
            FeedAddress::Same | FeedAddress::NotAFeed => None,
        };
        Ok(Examined { answer, hashed: Some(hashed), moved_to, is_no_feed })
    }
}

/// Many podcasts name their present address as the new one, and some still write it with `http`.
fn is_elsewhere(named: &Url, present: &Url) -> bool {
    let is_upgrade = named.scheme() == "https" && present.scheme() == "http";
    is_upgrade || named[Position::BeforeHost..] != present[Position::BeforeHost..]
}

/// What makes a body another document even when its bytes are the same: the base of its links and, for a sitemap, the
/// robots.txt that decides which of them are entries. The query is left out, since signed ones differ on every poll.
pub(super) fn place(job: &Job, url: &Url, robots: Option<Digest>) -> Digest {
    let kind = job.read_as.kind;
    let robots = robots.filter(|_| kind == Kind::Sitemap).unwrap_or_default();
    Digest::of_parts([kind.as_str().as_bytes(), url[..Position::AfterPath].as_bytes(), &robots.0.to_le_bytes()])
}
