//! Feeds, sitemaps and subscription lists, read through the library's public functions.

mod broken_feeds;
mod dialects;
mod limits;
mod media;
mod properties;
mod sitemaps;
mod subscriptions;

use shinchaku_parser::Input;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Item, Kind, ReadAs, Reading};
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::time::Time;
use url::Url;

fn read_with(read_as: &ReadAs, bytes: &[u8], seen: &[Digest]) -> Result<Reading, Failure> {
    let url = Url::parse("https://example.com/news/feed").unwrap();
    shinchaku_parser::read(Input {
        bytes,
        url: Some(&url),
        content_type: None,
        read_as,
        seen,
        max_nesting: 512,
        max_items: 100_000,
        max_expansion: 128 << 20,
    })
}

fn feed(document: &str) -> Result<Reading, Failure> {
    read_with(&ReadAs::default(), document.as_bytes(), &[])
}

fn sitemap(document: &str) -> Result<Reading, Failure> {
    read_with(&ReadAs { kind: Kind::Sitemap, ..ReadAs::default() }, document.as_bytes(), &[])
}

fn rss(channel: &str) -> String {
    format!("<rss version='2.0'><channel>{channel}</channel></rss>")
}

/// The item of an RSS feed that has these fields.
fn item(fields: &str) -> Item {
    feed(&rss(&format!("<item>{fields}</item>"))).unwrap().items.remove(0)
}

fn titles(reading: &Reading) -> Vec<&str> {
    reading.items.iter().map(|item| item.title.as_deref().unwrap_or_default()).collect()
}

fn warns(reading: &Reading, words: &str) -> bool {
    reading.warnings.iter().any(|warning| warning.contains(words))
}

fn time(text: &str) -> Option<Time> {
    Some(text.parse().unwrap())
}
