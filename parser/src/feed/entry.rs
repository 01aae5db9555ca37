//! One item of an XML feed: for each field, the best of the elements that can give it.

use std::collections::HashSet;
use std::rc::Rc;

use jiff::tz::TimeZone;
use shinchaku_shared::message::Enclosure;
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::time::Time;
use url::Url;

use super::media::Repaired;
use super::text::Text;
use super::{author, read_date, read_link};
use crate::item::Draft;
use crate::xml::Namespace::{Atom, Content, DublinCore, Itunes, Media, Other, Own};
use crate::xml::{Element, Namespace, Reader};
use crate::{html, link};

#[derive(Clone, Copy)]
enum Field {
    Id,
    Link,
    Title,
    Summary,
    Body,
    Author,
    Category,
    Enclosure,
    Published,
    Updated,
    /// Holds further fields.
    Group,
}

/// The elements that give each field. The first listed is preferred.
const ELEMENTS: &[(Namespace, &str, Field)] = &[
    (Own, "guid", Field::Id),
    (Own, "id", Field::Id),
    (Atom, "id", Field::Id),
    (Own, "link", Field::Link),
    (Atom, "link", Field::Link),
    (Own, "title", Field::Title),
    (Atom, "title", Field::Title),
    (DublinCore, "title", Field::Title),
    (Itunes, "title", Field::Title),
    (Media, "title", Field::Title),
    (Own, "description", Field::Summary),
    (Own, "summary", Field::Summary),
    (Atom, "summary", Field::Summary),
    (DublinCore, "description", Field::Summary),
    (DublinCore, "abstract", Field::Summary),
    (Itunes, "summary", Field::Summary),
    (Media, "description", Field::Summary),
    (Itunes, "subtitle", Field::Summary),
    (Content, "encoded", Field::Body),
    (Own, "content", Field::Body),
    (Atom, "content", Field::Body),
    (Own, "encoded", Field::Body),
    (Own, "fullitem", Field::Body),
    (Own, "body", Field::Body),
    (Other, "body", Field::Body),
    (Other, "full-text", Field::Body),
    (Own, "author", Field::Author),
    (Atom, "author", Field::Author),
    (DublinCore, "creator", Field::Author),
    (DublinCore, "author", Field::Author),
    (Itunes, "author", Field::Author),
    (Own, "category", Field::Category),
    (Atom, "category", Field::Category),
    (DublinCore, "subject", Field::Category),
    (Media, "category", Field::Category),
    (Own, "enclosure", Field::Enclosure),
    (Other, "enclosure", Field::Enclosure),
    (Media, "content", Field::Enclosure),
    (Own, "pubDate", Field::Published),
    (Own, "published", Field::Published),
    (Atom, "published", Field::Published),
    (Own, "issued", Field::Published),
    (DublinCore, "date", Field::Published),
    (DublinCore, "issued", Field::Published),
    (Own, "created", Field::Published),
    (DublinCore, "created", Field::Published),
    (Own, "date", Field::Published),
    (Own, "updated", Field::Updated),
    (Atom, "updated", Field::Updated),
    (Own, "modified", Field::Updated),
    (DublinCore, "modified", Field::Updated),
    (Media, "group", Field::Group),
];
/// The rank of what stands in for a field when no element gives it.
const LAST_RESORT: usize = ELEMENTS.len();

/// The values that the most preferred element gave.
struct Best<T> {
    rank: usize,
    values: Vec<T>,
}

impl<T> Default for Best<T> {
    fn default() -> Self {
        Best { rank: usize::MAX, values: Vec::new() }
    }
}

impl<T> Best<T> {
    fn offer(&mut self, rank: usize, value: Option<T>) {
        let Some(value) = value.filter(|_| rank <= self.rank) else { return };
        if rank < self.rank {
            self.rank = rank;
            self.values.clear();
        }
        self.values.push(value);
    }

    fn first(self) -> Option<T> {
        self.values.into_iter().next()
    }

    fn last(mut self) -> Option<T> {
        self.values.pop()
    }
}

#[derive(Default)]
struct Offers {
    id: Best<String>,
    link: Best<String>,
    title: Best<String>,
    summary: Best<(String, Option<Rc<Url>>)>,
    body: Best<(String, Option<Rc<Url>>)>,
    authors: Best<String>,
    categories: Best<String>,
    enclosures: Best<Enclosure>,
    published: Best<Time>,
    updated: Best<Time>,
}

/// Reads an `item` or an `entry` to its end. Returns its fields, and its media elements for feed-rs.
pub(super) fn read<'a>(
    reader: &mut Reader<'a>,
    item: &Element<'a>,
    zone: &TimeZone,
) -> Result<(Draft, String), Failure> {
    let (mut offers, mut media) = (Offers::default(), Repaired::default());
    let is_entry = item.tag.is("entry");
    while let Some(mut element) = reader.child(item)? {
        if element.namespace == item.namespace && element.tag.prefix() == item.tag.prefix() {
            element.namespace = Own;
        }
        if media.copy(reader, &element)? {
            continue;
        }
        let name = element.tag.local_name();
        let gives = |known: &(Namespace, &str, _)| known.0 == element.namespace && known.1.eq_ignore_ascii_case(name);
        match ELEMENTS.iter().position(gives) {
            Some(rank) => {
                let atom = element.namespace == Atom || is_entry && element.namespace == Own;
                offers.take(reader, &element, rank, atom, zone)?;
            }
            None => {
                reader.content(&element)?;
            }
        }
    }
    reader.check_whole(item)?;
    if let Some(about) = reader.attribute(&item.tag, "about") {
        offers.identify(LAST_RESORT, about, true);
    }
    let (mut draft, base) = offers.into_draft();
    // RSS says nothing of relative addresses, and its publishers write them as they stand in the article.
    draft.link_is_base = !is_entry;
    draft.base = base.filter(|base| reader.is_declared(base)).map(Rc::unwrap_or_clone);
    Ok((draft, media.finish()))
}

impl Offers {
    fn take<'a>(
        &mut self,
        reader: &mut Reader<'a>,
        element: &Element<'a>,
        rank: usize,
        atom: bool,
        zone: &TimeZone,
    ) -> Result<(), Failure> {
        let tag = &element.tag;
        match ELEMENTS[rank].2 {
            Field::Id => {
                let id = reader.text(element)?;
                let claim = reader.attribute(tag, "isPermaLink").map(|claim| claim.eq_ignore_ascii_case("true"));
                if claim == Some(true) && !link::starts_as_web(&id) {
                    self.link.offer(LAST_RESORT + 1, link::web(&id, element.base.as_deref()).map(String::from));
                }
                self.identify(rank, id, claim != Some(false));
            }
            Field::Link => self.take_link(reader, element, rank)?,
            Field::Title => self.title.offer(rank, filled(Text::read(reader, element, atom)?.into_plain())),
            field @ (Field::Summary | Field::Body) => {
                let html = filled(Text::read(reader, element, atom)?.into_html());
                let best = if matches!(field, Field::Body) { &mut self.body } else { &mut self.summary };
                best.offer(rank, html.map(|html| (html, element.base.clone())));
            }
            Field::Author => self.authors.offer(rank, filled(author::read(reader, element)?)),
            Field::Category => {
                let text = html::guess_text(&reader.text(element)?);
                let term = reader.attribute(tag, "term").or(filled(text));
                self.categories.offer(rank, term.or_else(|| reader.attribute(tag, "label")));
            }
            Field::Enclosure => {
                let url = reader.attribute(tag, "url").or_else(|| reader.attribute(tag, "resource"));
                self.enclosures.offer(rank, url.and_then(|url| enclosure(reader, element, &url)));
                // A media object's own title and description can stand in for the item's.
                if element.namespace != Media {
                    reader.content(element)?;
                }
            }
            Field::Published => {
                self.published.offer(rank, read_date(&reader.text(element)?, zone, &mut reader.warnings))
            }
            Field::Updated => self.updated.offer(rank, read_date(&reader.text(element)?, zone, &mut reader.warnings)),
            Field::Group => {}
        }
        Ok(())
    }

    fn identify(&mut self, rank: usize, id: String, may_be_link: bool) {
        if may_be_link && link::starts_as_web(&id) {
            self.link.offer(LAST_RESORT + 1, Some(id.clone()));
        }
        self.id.offer(rank, filled(id));
    }

    fn take_link<'a>(&mut self, reader: &mut Reader<'a>, element: &Element<'a>, rank: usize) -> Result<(), Failure> {
        let text = reader.text(element)?;
        let target = reader.attribute(&element.tag, "href").unwrap_or(text);
        let relation = reader.attribute(&element.tag, "rel").unwrap_or_default().to_ascii_lowercase();
        let rank = match relation.trim_start_matches("http://www.iana.org/assignments/relation/") {
            "enclosure" => {
                self.enclosures.offer(0, enclosure(reader, element, &target));
                return Ok(());
            }
            "" | "alternate" => match reader.attribute(&element.tag, "type") {
                Some(media_type) if !media_type.contains("html") => LAST_RESORT,
                _ => rank,
            },
            "canonical" | "related" | "self" => LAST_RESORT + 2,
            _ => return Ok(()),
        };
        self.link.offer(rank, read_link(&target, element.base.as_deref(), &mut reader.warnings));
        Ok(())
    }

    /// Returns the base of the HTML too.
    fn into_draft(self) -> (Draft, Option<Rc<Url>>) {
        let (summary, summary_base) = self.summary.first().unzip();
        let (content, content_base) = self.body.first().unzip();
        let mut enclosures = self.enclosures.values;
        if enclosures.len() > 1 {
            let mut known = HashSet::new();
            enclosures.retain(|enclosure| known.insert(enclosure.url.clone()));
        }
        let draft = Draft {
            id: self.id.first(),
            link: self.link.first(),
            title: self.title.first(),
            summary,
            content,
            authors: self.authors.values,
            categories: self.categories.values,
            enclosures,
            published: self.published.last(),
            updated: self.updated.last(),
            ..Draft::default()
        };
        (draft, content_base.or(summary_base).flatten())
    }
}

fn enclosure<'a>(reader: &mut Reader<'a>, element: &Element<'a>, url: &str) -> Option<Enclosure> {
    let length = reader.attribute(&element.tag, "length").or_else(|| reader.attribute(&element.tag, "fileSize"));
    Some(Enclosure {
        url: read_link(url, element.base.as_deref(), &mut reader.warnings)?,
        media_type: reader.attribute(&element.tag, "type"),
        // Publishers write 0 for a length that they do not know.
        length: length.and_then(|length| length.parse().ok()).filter(|length| *length > 0),
    })
}

fn filled(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}
