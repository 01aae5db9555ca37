//! Bytes in, entries out: feeds, sitemaps, HTML lists and mail.
//!
//! Only [`run`] does I/O, so the fetcher (discovery) and the updater (pushes) call the rest directly.

pub mod date;
mod encoding;
mod entity;
mod feed;
mod html;
mod item;
mod link;
pub mod page;
mod push;
mod refusal;
pub mod robots;
mod sitemap;
mod stage;
mod subscriptions;
mod warnings;
mod xml;

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Kind, ReadAs, Reading};
use shinchaku_shared::outcome::Failure;
use url::Url;

pub use html::plain_text;
pub use sitemap::{Skip, skip};
pub use stage::{report, run};
pub use subscriptions::{Subscription, Subscriptions, subscriptions};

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
        Kind::Feed => feed::read(input),
        Kind::Sitemap => sitemap::read(input),
        Kind::Page => page::read(input),
        Kind::Push => push::read(input),
    }
}
