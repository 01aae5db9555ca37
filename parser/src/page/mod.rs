//! HTML pages: their lists of articles, and where else their site's news may be.

mod addresses;
mod candidates;
mod challenge;
mod dates;
mod empty;
mod evidence;
mod leads;
mod list;
mod outline;
mod prose;
mod ranking;
mod roles;
mod row_bounds;
mod rows;
mod scripts;
mod succession;
mod title;
mod topics;
mod unlinked;

use std::sync::LazyLock;

use dom_query::{Document, Matcher};
use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use shinchaku_shared::message::Reading;
use shinchaku_shared::outcome::{Failure, Reason};
use url::Url;

pub use self::challenge::{explain, is_challenge, refuse_challenge};
use self::dates::Dates;
pub use self::list::lists;
pub(crate) use self::list::read;
use self::outline::Outline;
pub use self::roles::is_news_section;
use crate::warnings::{Warnings, quote};
use crate::{Input, encoding, html, json};

/// The selector parser recurses into brackets.
const MAX_SELECTOR_BRACKETS: usize = 64;

/// Stands for the address of a page that has none, so that its relative links still tell its rows apart.
static NOWHERE: LazyLock<Url> = LazyLock::new(|| Url::parse("http://page.invalid/-").expect("the URL is valid"));

struct Parsed {
    document: Document,
    encoding: &'static Encoding,
}

/// A page, prepared for its lists to be found and read.
struct Page<'a> {
    outline: Outline<'a>,
    dates: Dates,
    zone: TimeZone,
}

impl<'a> Page<'a> {
    fn new(parsed: &'a Parsed, input: Input<'a>) -> Result<Self, Failure> {
        let (outline, zone) =
            (Outline::new(&parsed.document, input.url.unwrap_or(&NOWHERE), parsed.encoding), input.zone()?);
        Ok(Page { dates: Dates::new(&outline, &zone), outline, zone })
    }
}

/// Reads the list in the JSON that a page embeds.
pub(crate) fn read_embedded(input: Input<'_>) -> Result<Reading, Failure> {
    json::read_embedded(&parse(input, &mut Warnings::default())?.document, input)
}

/// Fails, naming the fault, for text that is neither a CSS selector nor a path into JSON.
pub fn check_selector(selector: &str) -> Result<(), String> {
    if json::is_path(selector) { Ok(()) } else { matcher(selector).map(drop) }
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

fn parse(input: Input<'_>, warnings: &mut Warnings) -> Result<Parsed, Failure> {
    let text = encoding::decode(input.bytes, input.content_type, warnings);
    if html::too_deep(&text, input.max_nesting) {
        let message = format!("the page nests deeper than the limit of {} (SHINCHAKU_MAX_NESTING)", input.max_nesting);
        return Err(Failure::new(Reason::TooLarge, message));
    }
    input.check_html(&text)?;
    let document = Document::from(&*html::flatten(&text, input.max_nesting));
    Ok(Parsed { document, encoding: encoding::of_links(input.bytes, input.content_type) })
}

#[cfg(test)]
pub(crate) mod tests;
