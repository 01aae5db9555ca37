//! Where a feed says that it now is, read without its items so that the fetcher can follow at once.

use memchr::memmem;
use url::Url;

use super::channel::{ITEMS, ROOTS};
use super::json;
use crate::warnings::Warnings;
use crate::xml::{Namespace, Reader};
use crate::{encoding, link};

const ELEMENT: &str = "new-feed-url";
/// Deeper than any feed's own elements.
const MAX_NESTING: usize = 512;

/// What a document says about its address.
#[derive(Debug, PartialEq, Eq)]
pub enum FeedAddress {
    /// It is a feed, and names no new address.
    Same,
    /// Its channel has an `itunes:new-feed-url`.
    Moved(Url),
    NotAFeed,
}

impl FeedAddress {
    /// A quick test that nearly all feeds fail.
    pub fn may_have_moved(document: &[u8]) -> bool {
        memmem::find(document, ELEMENT.as_bytes()).is_some()
    }

    pub fn of(document: &[u8]) -> FeedAddress {
        let mut warnings = Warnings::default();
        let text = encoding::decode(document, None, &mut warnings);
        if json::start(&text).is_some() {
            return FeedAddress::Same;
        }
        let mut reader = Reader::new(&text, None, MAX_NESTING, warnings);
        let Ok(Some(root)) = reader.root(&ROOTS) else { return FeedAddress::NotAFeed };
        if !FeedAddress::may_have_moved(document) {
            return FeedAddress::Same;
        }
        while let Ok(Some(element)) = reader.descendant(&root) {
            let is_in_item = || reader.ancestors().any(|parent| ITEMS.iter().any(|name| parent.tag.is(name)));
            if element.namespace == Namespace::Itunes && element.tag.is(ELEMENT) && !is_in_item() {
                let named = reader.text(&element).ok().and_then(|text| link::web(&text, None));
                return named.map_or(FeedAddress::Same, FeedAddress::Moved);
            }
        }
        FeedAddress::Same
    }
}
