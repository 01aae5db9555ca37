//! Bytes in, entries out: feeds, sitemaps, HTML lists and mail.
//!
//! Only [`run`] does I/O, so the fetcher (discovery) and the updater (pushes) call the rest directly.

mod admission;
pub mod article;
mod budget;
pub mod date;
mod encoding;
mod entity;
mod feed;
mod html;
mod item;
mod json;
mod link;
mod news_words;
pub mod page;
mod push;
mod refusal;
pub mod robots;
mod sitemap;
mod stage;
mod subscriptions;
mod warnings;
mod xml;
mod xml_tokens;

use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Kind, ReadAs, Reading};
use shinchaku_shared::outcome::Failure;
use url::Url;

pub use budget::check_json;
pub use feed::FeedAddress;
pub use html::{plain_lines, plain_text};
pub use json::is_path as is_json_path;
pub use sitemap::{Skip, skip};
pub use stage::{report, run};
pub use subscriptions::{Subscription, Subscriptions, subscriptions, subscriptions_in_batches};

/// Rises whenever the same bytes may be read differently, which makes every source be read afresh.
pub const VERSION: u32 = 2;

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
    /// A sitemap may have ten times as many.
    pub max_items: usize,
    /// The memory budget for what the document becomes: see `budget.rs`.
    pub max_expansion: usize,
}

impl Input<'_> {
    /// Fails unless a document that has `count` items so far may have another.
    fn check_room(&self, count: usize) -> Result<(), Failure> {
        let (limit, setting) = match self.read_as.kind {
            Kind::Sitemap => (self.max_items.saturating_mul(10), "ten times SHINCHAKU_MAX_ITEMS"),
            _ => (self.max_items, "SHINCHAKU_MAX_ITEMS"),
        };
        if count < limit { Ok(()) } else { Err(refusal::too_many(limit, setting)) }
    }
}

/// Reads a document as the kind that `read_as` gives. A sitemap's URLs are all returned, those on other hosts too.
/// As `Kind::Push`, it reads JSON entries (one, a list, or lines), a feed document or a mail message.
pub fn read(input: Input<'_>) -> Result<Reading, Failure> {
    let mut reading = match input.read_as.kind {
        Kind::Feed => feed::read(input),
        Kind::Sitemap => sitemap::read(input),
        Kind::Page => page::read(input),
        Kind::Json => json::read(input, page::read_embedded),
        Kind::Push => push::read(input),
    }?;
    // Leads need version 2 of a report, which a plain poll is to do without.
    reading.hints.leads.retain(|lead| input.read_as.survey || lead.kind.is_successor());
    Ok(reading)
}
