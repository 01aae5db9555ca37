//! An XML feed as a whole: its items, wherever they stand, and what it says about itself.

use std::time::Duration;

use shinchaku_shared::message::{Hints, Lead, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use super::text::Text;
use super::{Entries, author, entry};
use crate::warnings::quote;
use crate::xml::Namespace::{Atom, DublinCore, Own, Syndication};
use crate::xml::{self, Element, Reader};
use crate::{item, link};

pub(super) const ROOTS: [&str; 5] = ["rss", "feed", "RDF", "channel", "entry"];
pub(super) const ITEMS: [&str; 2] = ["item", "entry"];
const MINUTE: Duration = Duration::from_secs(60);

/// `None` if the document is not a feed.
pub(super) fn read(mut reader: Reader<'_>, mut entries: Entries<'_>) -> Result<Option<Reading>, Failure> {
    reader.budget = entries.input.budget();
    let Some(root) = reader.root(&ROOTS)? else { return Ok(None) };
    // Other vocabularies have elements of these two names, which only count as the document's own root.
    if (root.tag.is("channel") || root.tag.is("entry")) && reader.warnings.has(xml::OUTPUT_BEFORE) {
        return Ok(None);
    }
    let format = format(&mut reader, &root);
    let mut about = About::default();
    let read = about.walk(&mut reader, &root, &mut entries);
    let count = entries.items.count();
    if read.is_ok() && count == 0 && root.tag.is("RDF") && about.channel.is_none() {
        return Ok(None);
    }
    let channel_closed = root.tag.is("rss") && about.channel.as_ref().is_some_and(|channel| !reader.is_open(channel));
    let name = Some(root.tag.name.to_owned());
    let unclosed = read
        .and_then(|()| reader.finish(count > 0 || channel_closed))
        .map_err(|failure| Failure { root: name.clone(), ..failure })?;
    Ok(Some(Reading {
        root: name,
        title: about.title.take().or(about.other_title.take()),
        hints: about.into_hints(),
        unclosed,
        ..entries.items.into_reading(&format, reader.warnings)
    }))
}

fn format<'a>(reader: &mut Reader<'a>, root: &Element<'a>) -> String {
    let version = reader.attribute(&root.tag, "version");
    let vocabulary = reader.attribute(&root.tag, "xmlns").unwrap_or_default();
    let name = match version.as_deref() {
        _ if root.tag.is("RDF") && vocabulary.contains("/0.9") => "rss0.90",
        _ if root.tag.is("RDF") => "rss1.0",
        Some(version @ ("0.91" | "0.92" | "0.93" | "0.94" | "2.0")) if root.tag.is("rss") => {
            return format!("rss{version}");
        }
        _ if root.tag.is("rss") || root.tag.is("channel") => "rss",
        Some("0.3") => "atom0.3",
        _ if vocabulary.contains("purl.org/atom") => "atom0.3",
        _ => "atom1.0",
    };
    name.to_owned()
}

/// What a feed says about itself.
#[derive(Default)]
struct About<'a> {
    channel: Option<Element<'a>>,
    /// The name of an element that is called like an item, in a vocabulary that is not a feed's.
    foreign_item: Option<&'a str>,
    title: Option<String>,
    other_title: Option<String>,
    /// An Atom feed's author, who is also that of each entry that names none.
    author: Option<String>,
    ttl: Option<Duration>,
    period: Option<Duration>,
    frequency: Option<u32>,
    hints: Hints,
}

impl<'a> About<'a> {
    fn walk(&mut self, reader: &mut Reader<'a>, root: &Element<'a>, entries: &mut Entries<'_>) -> Result<(), Failure> {
        if root.tag.is("entry") {
            let (draft, media) = entry::read(reader, root, &entries.zone)?;
            return entries.add(draft, &media, &mut reader.warnings);
        }
        self.walk_within(reader, root, entries)?;
        if entries.items.count() == 0 && reader.reopen(root, &ITEMS) {
            self.walk_within(reader, root, entries)?;
        }
        match self.foreign_item.filter(|_| entries.items.count() == 0) {
            Some(name) => Err(Failure::new(
                Reason::Unreadable,
                format!("the feed's only items are called {}, which is neither RSS nor Atom", quote(name)),
            )),
            None => Ok(()),
        }
    }

    fn walk_within(
        &mut self,
        reader: &mut Reader<'a>,
        root: &Element<'a>,
        entries: &mut Entries<'_>,
    ) -> Result<(), Failure> {
        while let Some(element) = reader.descendant(root)? {
            reader.budget = entries.input.budget();
            let is_own = matches!(element.namespace, Own | Atom) || element.tag.prefix().is_empty();
            let is_feed = |parent: &Element| ROOTS.iter().any(|name| parent.tag.is(name));
            if is_own && ITEMS.iter().any(|name| element.tag.is(name)) {
                // A channel of RDF may list its items by reference.
                if element.tag.self_closed && reader.attribute(&element.tag, "resource").is_some() {
                    continue;
                }
                let (mut draft, media) = entry::read(reader, &element, &entries.zone)?;
                author::inherit(&mut draft, self.author.as_ref());
                // Many sites hide their generator, but keep the ids that it gives.
                self.hints.wordpress |= draft.id.as_ref().is_some_and(|id| id.contains("/?p="));
                entries.add(draft, &media, &mut reader.warnings)?;
            } else if ITEMS.iter().any(|name| element.tag.is(name)) && !element.tag.self_closed {
                self.foreign_item = Some(element.tag.name);
            } else if is_own && element.tag.is("channel") {
                self.channel = Some(element);
            } else if reader.ancestors().next().is_some_and(is_feed) {
                self.take(reader, &element, root.tag.is("feed"))?;
            }
        }
        Ok(())
    }

    /// Notes what a child of the channel says. Any other element is left to be entered, since items may be in it.
    fn take(&mut self, reader: &mut Reader<'a>, element: &Element<'a>, atom: bool) -> Result<(), Failure> {
        let namespace =
            if element.tag.prefix().is_empty() && element.namespace != Atom { Own } else { element.namespace };
        match (namespace, element.tag.local_name().to_ascii_lowercase().as_str()) {
            (Own | Atom | DublinCore, "title") => {
                let title = item::line(&Text::read(reader, element, atom)?.into_plain());
                let slot = if namespace == Own { &mut self.title } else { &mut self.other_title };
                *slot = slot.take().or(title);
            }
            (Own | Atom, "author") if atom && self.author.is_none() => {
                self.author = item::line(&author::read(reader, element)?);
            }
            (Own | Atom, "link") => self.take_link(reader, element)?,
            (Own, "ttl") => self.ttl = reader.text(element)?.parse().ok().map(|minutes: u32| MINUTE * minutes),
            (Own, "generator") => {
                self.hints.wordpress |= reader.text(element)?.to_ascii_lowercase().contains("wordpress");
            }
            (Syndication, "updateperiod") => self.period = period(&reader.text(element)?),
            (Syndication, "updatefrequency") => self.frequency = reader.text(element)?.parse().ok(),
            (Own, "description" | "subtitle" | "tagline" | "copyright" | "rights" | "info") => {
                reader.content(element)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn take_link(&mut self, reader: &mut Reader<'a>, element: &Element<'a>) -> Result<(), Failure> {
        let text = reader.text(element)?;
        let slot = match reader.attribute(&element.tag, "rel").unwrap_or_default().to_ascii_lowercase().as_str() {
            "next" | "prev-archive" => &mut self.hints.older,
            "hub" => &mut self.hints.hub,
            "self" => &mut self.hints.topic,
            "" | "alternate" if self.hints.leads.is_empty() => {
                let site = link::web(
                    reader.attribute(&element.tag, "href").as_deref().unwrap_or(&text),
                    element.base.as_deref(),
                );
                self.hints.leads.extend(site.map(Lead::to_site));
                return Ok(());
            }
            _ => return Ok(()),
        };
        if slot.is_none() {
            *slot = reader.attribute(&element.tag, "href").and_then(|href| link::web(&href, element.base.as_deref()));
        }
        Ok(())
    }

    fn into_hints(self) -> Hints {
        let period = self.period.map(|period| period / self.frequency.unwrap_or(1).max(1));
        Hints { update_period: self.ttl.max(period).filter(|period| !period.is_zero()), ..self.hints }
    }
}

fn period(name: &str) -> Option<Duration> {
    let hours = match name.to_ascii_lowercase().as_str() {
        "hourly" => 1,
        "daily" => 24,
        "weekly" => 7 * 24,
        "monthly" => 30 * 24,
        "yearly" => 365 * 24,
        _ => return None,
    };
    Some(MINUTE * 60 * hours)
}
