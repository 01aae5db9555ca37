//! An item's image and duration, which feed-rs reads from the item's Media RSS and iTunes elements.
//!
//! feed-rs knows how groups, contents and thumbnails nest and inherit, but takes only well-formed XML in the exact
//! namespaces. So the publisher's elements are copied out of the item, repaired, and parsed once the item proves new.

use std::panic::{AssertUnwindSafe, catch_unwind};

use feed_rs::model::{MediaContent, MediaObject};
use feed_rs::parser::Builder;
use quick_xml::escape::escape;
use shinchaku_shared::outcome::Failure;

use crate::link;
use crate::xml::Namespace::{Itunes, Media};
use crate::xml::{Element, Reader};

const START: &str = "<rss version='2.0' xmlns:media='http://search.yahoo.com/mrss/' \
    xmlns:itunes='http://www.itunes.com/dtds/podcast-1.0.dtd'><channel><item>";
const END: &str = "</item></channel></rss>";
/// feed-rs drops the thumbnails of a scope that has no content, and the iTunes fields of an item that has no iTunes
/// title. It also merges the two vocabularies unless there is an episode number. Publishers often give none of these.
const NO_CONTENT: &str = "<media:content url='about:blank'/>";
const NO_TITLE: &str = "<itunes:title>-</itunes:title><itunes:episode>1</itunes:episode>";
/// feed-rs copies an item's thumbnails into each of its groups, so only this many elements are passed on.
const MAX_ELEMENTS: usize = 64;
const IMAGE_ENDINGS: [&str; 6] = ["jpg", "jpeg", "png", "gif", "webp", "avif"];

/// The media elements of one item, as well-formed XML.
#[derive(Default)]
pub(super) struct Repaired<'a> {
    xml: String,
    elements: usize,
    /// The groups and contents whose end tags are still to be written.
    open: Vec<(Element<'a>, &'static str)>,
}

impl<'a> Repaired<'a> {
    /// Copies the element that the reader has just handed out, if it bears on the image or the duration.
    /// Returns whether that consumed it.
    pub(super) fn copy(&mut self, reader: &mut Reader<'a>, element: &Element<'a>) -> Result<bool, Failure> {
        if !matches!(element.namespace, Media | Itunes) || self.elements == MAX_ELEMENTS {
            return Ok(false);
        }
        while let Some((_, end)) = self.open.pop_if(|(open, _)| !reader.is_open(open)) {
            self.xml.push_str(end);
        }
        let (tag, length) = (&element.tag, self.xml.len());
        let is_consumed = element.namespace == Itunes && (tag.is("image") || tag.is("duration"));
        let text = if is_consumed { reader.text(element)? } else { String::new() };
        let written = reader.attribute(tag, "url").or_else(|| reader.attribute(tag, "href"));
        let address = written.as_deref().or(tag.is("image").then_some(&text));
        let address = address.and_then(|address| link::web(address, element.base.as_deref()));
        let address = address.as_ref().map(|address| escape(address.as_str()));
        match (element.namespace, address) {
            (Media, _) if tag.is("group") => {
                self.xml.extend(["<media:group>", NO_CONTENT]);
                self.open.push((element.clone(), "</media:group>"));
            }
            (Media, address) if tag.is("content") => {
                let address = address.as_deref().unwrap_or("about:blank");
                self.xml.extend(["<media:content url='", address, "'"]);
                self.copy_content_attributes(reader, element, address);
                self.xml.push('>');
                self.open.push((element.clone(), "</media:content>"));
            }
            (Media, Some(address)) if tag.is("thumbnail") => {
                self.xml.extend(["<media:thumbnail url='", &address, "'/>"])
            }
            (Itunes, Some(address)) if tag.is("image") => self.xml.extend(["<itunes:image href='", &address, "'/>"]),
            (Itunes, _) if tag.is("duration") => {
                self.xml.extend(seconds(&text).map(|seconds| format!("<itunes:duration>{seconds}</itunes:duration>")));
            }
            _ => {}
        }
        self.elements += usize::from(self.xml.len() > length);
        Ok(is_consumed)
    }

    fn copy_content_attributes(&mut self, reader: &mut Reader<'a>, content: &Element<'a>, address: &str) {
        let mut attribute = |name| reader.attribute(&content.tag, name).map(|value| value.to_ascii_lowercase());
        // feed-rs reads `type` only. Many publishers give `medium` instead, or neither.
        let is_image = attribute("type").or_else(|| attribute("medium")).map_or_else(
            || {
                IMAGE_ENDINGS
                    .contains(&address.split('?').next().and_then(|path| path.rsplit('.').next()).unwrap_or(""))
            },
            |kind| kind.starts_with("image"),
        );
        if is_image {
            self.xml.push_str(" type='image/unknown'");
        }
        let width = attribute("width").and_then(|width| width.parse::<u32>().ok());
        self.xml.extend(width.map(|width| format!(" width='{width}'")));
        let duration = attribute("duration").as_deref().and_then(seconds);
        self.xml.extend(duration.map(|duration| format!(" duration='{duration}'")));
    }

    /// Empty if the item has no such elements.
    pub(super) fn finish(mut self) -> String {
        self.xml.extend(self.open.iter().rev().map(|(_, end)| *end));
        self.xml
    }
}

/// A length written as seconds, `M:SS` or `H:MM:SS`, in whole seconds. feed-rs would read `45:30` as 45 seconds.
pub(crate) fn seconds(text: &str) -> Option<u64> {
    let whole = text.trim().split_once('.').map_or(text.trim(), |(whole, _fraction)| whole);
    let parts: Vec<u32> = whole.splitn(3, ':').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    // Publishers write 0 for a length that they do not know.
    Some(parts.into_iter().fold(0, |sum, part| sum * 60 + u64::from(part))).filter(|seconds| *seconds > 0)
}

/// The image and the duration that [`Repaired`] XML gives. `None` if feed-rs fails on it.
pub(super) fn parse(xml: &str) -> Option<(Option<String>, Option<u64>)> {
    let document = [START, NO_TITLE, xml, NO_CONTENT, END].concat();
    // A parser is not fit for use after a failure, so each item gets its own.
    let parser = Builder::new().sanitize_content(false).id_generator(|_, _, _| String::new()).build();
    let feed = catch_unwind(AssertUnwindSafe(|| parser.parse(document.as_bytes()))).ok()?.ok()?;
    let mut objects = feed.entries.into_iter().next()?.media;
    // What iTunes says is about the episode as a whole, so it comes first.
    objects.sort_by_key(|object| object.episode.is_none());
    let contents = || objects.iter().flat_map(|object| &object.content);
    let duration = objects.iter().find_map(|object| object.duration).or_else(|| contents().find_map(|it| it.duration));
    let widest = || contents().filter(|it| is_picture(it)).min_by_key(|it| std::cmp::Reverse(it.width))?.url.clone();
    let image = objects.iter().find_map(thumbnail).or_else(|| widest().map(String::from));
    Some((image, duration.map(|duration| duration.as_secs())))
}

/// Thumbnails stand in their order of importance.
fn thumbnail(object: &MediaObject) -> Option<String> {
    object.thumbnails.first().map(|thumbnail| thumbnail.image.uri.clone())
}

/// WordPress lists the author's portrait among the media of every post.
fn is_picture(content: &MediaContent) -> bool {
    let is_own = |url: &url::Url| link::is_web(url) && !url.as_str().contains("gravatar.com/avatar");
    content.content_type.is_some() && content.url.as_ref().is_some_and(is_own)
}
