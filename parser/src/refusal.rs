//! Why a document cannot be read, in words for people.

use shinchaku_shared::outcome::{Failure, Reason};

use crate::warnings::quote;
use crate::xml_tokens::{Token, Tokens};

/// Elements that a web page, or a scrap of one, starts with.
const PAGE_STARTS: [&str; 6] = ["html", "head", "body", "meta", "title", "link"];

pub(crate) fn too_deep(limit: usize) -> Failure {
    Failure::new(
        Reason::TooLarge,
        format!("the document nests deeper than the limit of {limit} (SHINCHAKU_MAX_NESTING)"),
    )
}

pub(crate) fn too_many(limit: usize, setting: &str) -> Failure {
    Failure::new(Reason::TooLarge, format!("the document has more items than the limit of {limit} ({setting})"))
}

/// `place` completes "the document is cut off".
pub(crate) fn cut_off(place: &str) -> Failure {
    Failure::new(Reason::Unreadable, format!("the document is cut off {place}, so entries may be missing from it"))
}

/// Says what `text` is instead of the `wanted` kind of document, such as "a feed".
pub(crate) fn not_a(wanted: &str, text: &str) -> Failure {
    let root = Tokens::new(text).find_map(|token| if let Token::Start(tag) = token { Some(tag) } else { None });
    let root = root.filter(|_| text.trim_start().starts_with('<'));
    let found = match root {
        _ if text.trim().is_empty() => "empty".to_owned(),
        Some(tag) if PAGE_STARTS.iter().any(|name| tag.is(name)) || crate::html::is_element(tag.name) => {
            "an HTML page; `shinchaku discover URL` lists the ways to watch it".to_owned()
        }
        Some(tag) if tag.is("urlset") || tag.is("sitemapindex") => "a sitemap; use --kind sitemap".to_owned(),
        Some(tag) if tag.is("opml") => "a subscription list; use `shinchaku import FILE`".to_owned(),
        Some(tag) if tag.is("rss") || tag.is("feed") => "a feed; use `shinchaku add URL`".to_owned(),
        Some(tag) => format!("XML whose root element is {}", quote(tag.name)),
        None => format!("something that begins {}", quote(text)),
    };
    Failure {
        root: root.map(|tag| tag.name.chars().take(80).collect()),
        ..Failure::new(Reason::NotAFeed, format!("the document is not {wanted}: it is {found}"))
    }
}
