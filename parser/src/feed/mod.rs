//! Feeds: RSS 0.90 to 2.0, RDF, Atom 0.3 and 1.0, and JSON Feed.
//!
//! One pass mends the document and normalizes each item, whatever its dialect. That gives the fingerprint. Only the
//! items that are not in the seen set go on: their HTML to the sanitizer, and their media elements to feed-rs.

mod address;
mod author;
mod channel;
mod entry;
mod json;
mod json_repair;
mod media;
mod text;

use jiff::tz::TimeZone;
use shinchaku_shared::message::{Enclosure, Reading};
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::time::Time;
use url::Url;

pub use self::address::FeedAddress;
pub(crate) use self::media::seconds;
use crate::item::{Draft, Items};
use crate::warnings::Warnings;
use crate::{Input, date, encoding, html, link, refusal, xml};

/// Reads a feed of any format.
pub(crate) fn read(input: Input<'_>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let text = encoding::decode(input.bytes, input.content_type, &mut warnings);
    read_text(&text, input, warnings)?.ok_or_else(|| refusal::not_a("a feed", &text))
}

/// `None` if the decoded document is not a feed.
pub(crate) fn read_text(text: &str, input: Input<'_>, mut warnings: Warnings) -> Result<Option<Reading>, Failure> {
    let entries = Entries { input, zone: input.zone()?, items: Items::new(input) };
    input.budget().check(text.len())?;
    if let Some(start) = json::start(text) {
        if !text[..start].trim().is_empty() {
            warnings.add(xml::OUTPUT_BEFORE);
        }
        return json::read(&text[start..], entries, warnings);
    }
    let text = xml::without_controls(text, &mut warnings);
    channel::read(xml::Reader::new(&text, input.url, input.max_nesting, warnings), entries)
}

/// Reads a date, and warns of one that is there but cannot be read.
pub(crate) fn read_date(text: &str, zone: &TimeZone, warnings: &mut Warnings) -> Option<Time> {
    let time = date::parse(text, zone);
    if time.is_none() && !text.trim().is_empty() {
        warnings.add_example("dates that could not be read were left unknown", text);
    }
    time
}

/// Makes a link absolute, and warns of one that is there but cannot be used.
fn read_link(text: &str, base: Option<&Url>, warnings: &mut Warnings) -> Option<String> {
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    // Most links are absolute already, and are parsed only if their item is new.
    if link::starts_as_web(text) {
        return Some(text.to_owned());
    }
    let url = link::absolute(text, base);
    if url.is_none() {
        warnings.add_example("links that are unsafe or could not be made absolute were left out", text);
    }
    url.map(String::from)
}

/// Where the normalized items of one feed go.
struct Entries<'a> {
    input: Input<'a>,
    zone: TimeZone,
    items: Items<'a>,
}

impl Entries<'_> {
    /// `media` is the item's media elements, as [`media::Repaired`] gives them.
    fn add(&mut self, mut draft: Draft, media: &str, warnings: &mut Warnings) -> Result<(), Failure> {
        let limit = self.input.max_nesting;
        if [&draft.summary, &draft.content].into_iter().flatten().any(|text| html::too_deep(text, limit)) {
            warnings.add_line("deep", || {
                format!("HTML that nests deeper than the limit of {limit} (SHINCHAKU_MAX_NESTING) was flattened")
            });
        }
        let fingerprint = draft.fingerprint(media);
        if self.items.drop_if_seen(fingerprint)? {
            return Ok(());
        }
        draft.link = draft.link.and_then(normal_form);
        let normal = |enclosure: Enclosure| Some(Enclosure { url: normal_form(enclosure.url)?, ..enclosure });
        draft.enclosures = draft.enclosures.into_iter().filter_map(normal).collect();
        if let Some(found) = Some(media).filter(|media| !media.is_empty()).and_then(media::parse) {
            (draft.image, draft.duration_seconds) = found;
        }
        let is_image = |file: &&Enclosure| file.media_type.as_ref().is_some_and(|kind| kind.starts_with("image/"));
        if draft.image.is_none() {
            draft.image = draft.enclosures.iter().find(is_image).map(|file| file.url.clone());
        }
        self.items.add_unseen(fingerprint, draft)
    }
}

/// An absolute link as a browser would write it, or as it stands if a browser could not read it.
fn normal_form(link: String) -> Option<String> {
    let link = Url::parse(&link).map_or_else(|_| link.replace(['\t', '\r', '\n'], ""), String::from);
    (!link.contains('\0')).then_some(link)
}
