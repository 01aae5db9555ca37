//! The feeds that a page names.

use std::collections::HashSet;

use dom_query::NodeRef;
use url::Url;

use super::outline;
use crate::warnings::Warnings;
use crate::{Input, item, link};

const FEED_TYPES: &[&str] =
    &["application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"];
/// Types that feeds share with other things.
const GENERAL_TYPES: &[&str] = &["application/json", "application/xml", "text/xml"];

/// A feed that a page names.
#[derive(Debug, PartialEq)]
pub struct FeedLink {
    pub url: Url,
    pub title: Option<String>,
}

/// The page's autodiscovery links, in document order and each once.
pub fn feed_links(input: Input<'_>) -> Vec<FeedLink> {
    let Ok(document) = super::parse(input, &mut Warnings::default()) else { return Vec::new() };
    let base = input.url.map(|url| outline::base(&document, url));
    let feed = |node: &NodeRef<'_>| {
        let href = node.attr("href")?;
        let href = href.trim().strip_prefix("feed://").map_or(href.to_string(), |rest| format!("//{rest}"));
        Some(FeedLink {
            url: link::web(&href, base.as_ref())?,
            title: node.attr("title").and_then(|title| item::line(&title)),
        })
    };
    let mut known = HashSet::new();
    let links = document.select("link[href], a[href][type]");
    links
        .nodes()
        .iter()
        .filter(|node| names_feed(node))
        .filter_map(feed)
        .filter(|feed| known.insert(feed.url.clone()))
        .collect()
}

fn names_feed(node: &NodeRef<'_>) -> bool {
    let lower = |name| node.attr(name).unwrap_or_default().to_ascii_lowercase();
    let (rel, media_type, href) = (lower("rel"), lower("type"), lower("href"));
    let media_type = media_type.split(';').next().unwrap_or_default().trim();
    let is = |relation| rel.split_ascii_whitespace().any(|word| word == relation);
    let says_feed = ["feed", "rss", "atom"].iter().any(|word| href.contains(word) || lower("title").contains(word));
    is("feed")
        || (FEED_TYPES.contains(&media_type) && (is("alternate") || rel.is_empty()))
        || (GENERAL_TYPES.contains(&media_type) && is("alternate") && says_feed && !href.contains("/wp-json/"))
}
