//! HTML pages: their lists of articles, and the feeds that they link to.

mod autodiscovery;
mod candidates;
mod challenge;
mod dates;
mod list;
mod outline;
mod ranking;
mod roles;
mod rows;
mod title;

use dom_query::{Document, Matcher};
use shinchaku_shared::outcome::{Failure, Reason};

pub use self::autodiscovery::{FeedLink, feed_links};
pub use self::challenge::{explain, is_challenge};
pub use self::list::lists;
pub(crate) use self::list::read;
use crate::warnings::{Warnings, quote};
use crate::{Input, encoding, html};

/// The selector parser recurses into brackets.
const MAX_SELECTOR_BRACKETS: usize = 64;

/// Fails, naming the fault, for text that is not a CSS selector.
pub fn check_selector(selector: &str) -> Result<(), String> {
    matcher(selector).map(drop)
}

fn matcher(selector: &str) -> Result<Matcher, String> {
    let fault = match selector.trim() {
        "" => "it is empty",
        text if text.starts_with('/') => "it looks like XPath",
        text if text.matches(['(', '[', '{']).count() > MAX_SELECTOR_BRACKETS => "it has too many brackets",
        text => match Matcher::new(text) {
            Ok(matcher) => return Ok(matcher),
            Err(_) if text.ends_with(['>', '+', '~', ',', '.', '#', ':']) => "its last part is missing",
            Err(_) => "its syntax is wrong, or it has a pseudo-class that is not supported",
        },
    };
    Err(format!("{} is not a CSS selector: {fault}; write one such as \"ul.news li\"", quote(selector)))
}

fn parse(input: Input<'_>, warnings: &mut Warnings) -> Result<Document, Failure> {
    let text = encoding::decode(input.bytes, input.content_type, warnings);
    if html::too_deep(&text, input.max_nesting) {
        let message = format!("the page nests deeper than the limit of {} (SHINCHAKU_MAX_NESTING)", input.max_nesting);
        return Err(Failure::new(Reason::TooLarge, message));
    }
    Ok(Document::from(&*html::flatten(&text, input.max_nesting)))
}

#[cfg(test)]
mod tests;
