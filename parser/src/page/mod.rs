//! HTML pages: their lists of articles, and the feeds that they link to.

use shinchaku_shared::outcome::Failure;
use url::Url;

use crate::Input;

/// Fails, naming the fault, for text that is not a CSS selector.
pub fn check_selector(_selector: &str) -> Result<(), String> {
    todo!()
}

/// Selectors for the page's plausible lists of articles, best first.
pub fn lists(_input: Input<'_>) -> Result<Vec<String>, Failure> {
    todo!()
}

/// A feed that a page names.
#[derive(Debug, PartialEq)]
pub struct FeedLink {
    pub url: Url,
    pub title: Option<String>,
}

/// The page's autodiscovery links, in document order.
pub fn feed_links(_input: Input<'_>) -> Vec<FeedLink> {
    todo!()
}
