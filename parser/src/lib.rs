//! Bytes in, entries out: feeds, sitemaps, HTML lists and mail.
//!
//! Only [`run`] does I/O, so the fetcher (discovery) and the updater (pushes) call the rest directly.

pub mod date;
mod encoding;
mod entity;
mod html;
mod item;
mod link;
pub mod page;
mod push;
pub mod robots;
mod stage;
mod warnings;

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Kind, ReadAs, Reading};
use shinchaku_shared::outcome::Failure;
use url::Url;

pub use html::plain_text;
pub use stage::{report, run};

/// Rises whenever the same bytes may be read differently, which makes every source be read afresh.
pub const VERSION: u32 = 1;

/// A document, and what is known about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Decompressed.
    pub bytes: &'a [u8],
    /// Where it came from, for relative links.
    pub url: Option<&'a Url>,
    pub content_type: Option<&'a str>,
    pub read_as: &'a ReadAs,
    /// Items with these fingerprints are dropped before they are sanitized.
    pub seen: &'a [Digest],
    pub max_nesting: usize,
}

/// Reads a document as the kind that `read_as` gives. A sitemap's URLs are all returned, those on other hosts too.
/// As `Kind::Push`, it reads JSON entries (one, a list, or lines), a feed document or a mail message.
pub fn read(input: Input<'_>) -> Result<Reading, Failure> {
    match input.read_as.kind {
        Kind::Page => page::read(input),
        Kind::Push => push::read(input),
        Kind::Feed | Kind::Sitemap => todo!(),
    }
}

/// Why a sitemap's URL is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Host,
    Robots,
}

/// Whether a link that the sitemap at `sitemap` lists is left out.
pub fn skip(_sitemap: &Url, _link: &str, _robots: Option<&robots::Rules>) -> Option<Skip> {
    todo!()
}

/// What a subscription list holds.
#[derive(Debug, Default)]
pub struct Subscriptions {
    pub accepted: Vec<Subscription>,
    /// What could not be imported, as written (credentials redacted), each with its cause.
    pub rejected: Vec<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub struct Subscription {
    pub url: Url,
    pub name: Option<String>,
    /// Its folders, outermost first, and its `category`.
    pub tags: Vec<String>,
    /// The value of the outline's `shinchaku:options` attribute, in which an export keeps a source's kind and options.
    pub options: Option<String>,
}

/// Reads OPML, or a list of URLs. Fails for a file that is neither.
pub fn subscriptions(_bytes: &[u8], _max_nesting: usize) -> Result<Subscriptions, Failure> {
    todo!()
}
