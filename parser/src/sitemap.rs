//! Sitemaps and their indexes, as sitemaps.org describes them: XML, plain text, or a feed.

use jiff::tz::TimeZone;
use shinchaku_shared::address;
use shinchaku_shared::message::{Child, Reading};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::time::Time;
use url::Url;

use crate::item::{Draft, Items};
use crate::warnings::Warnings;
use crate::xml::{self, Element, Namespace, Reader};
use crate::{Input, encoding, feed, html, link, refusal, robots};

const PROTOCOL_URLS: usize = 50_000;
const PROTOCOL_BYTES: usize = 50 << 20;
const RECORDS: [&str; 2] = ["url", "sitemap"];
const NO_ADDRESS: &str = "entries without a web address were left out";

/// Why a sitemap's URL is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Host,
    Robots,
}

/// Whether a link that the sitemap at `sitemap` lists is left out.
pub fn skip(sitemap: &Url, link: &str, robots: Option<&robots::Rules>) -> Option<Skip> {
    let same_site = |url: &Url| {
        url.scheme() == sitemap.scheme() && address::host(url) == address::host(sitemap) && url.port() == sitemap.port()
    };
    match Url::parse(link).ok().filter(same_site) {
        Some(url) => robots.is_some_and(|rules| !rules.check(&url).allowed).then_some(Skip::Robots),
        None => Some(Skip::Host),
    }
}

pub(crate) fn read(input: Input<'_>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let text = encoding::decode(input.bytes, input.content_type, &mut warnings);
    let text = xml::without_controls(&text, &mut warnings);
    let mut listed = Listed { input, items: Items::new(input), children: Vec::new(), zone: input.zone()? };
    let mut reader = Reader::new(&text, input.url, input.max_nesting, warnings);
    if let Some(root) = reader.root(&["urlset", "sitemapindex"])? {
        let name = Some(root.tag.name.to_owned());
        let unclosed = listed.walk(&mut reader, &root).map_err(|failure| Failure { root: name.clone(), ..failure })?;
        let format = if root.tag.is("urlset") { "sitemap" } else { "sitemapindex" };
        return Ok(Reading { root: name, unclosed, ..listed.into_reading(format, reader.warnings) });
    }
    let mut warnings = reader.warnings;
    if text.trim_start().starts_with(['<', '{']) {
        let mut reading = feed::read_text(&text, input, warnings)?.ok_or_else(|| refusal::not_a("a sitemap", &text))?;
        reading.items.iter_mut().for_each(|item| item.id = None);
        return Ok(reading);
    }
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match link::web(line, None) {
            Some(url) => listed.items.add(Draft { link: Some(url.into()), ..Draft::default() })?,
            None => warnings.add_example(NO_ADDRESS, line),
        }
    }
    if listed.count() == 0 {
        return Err(refusal::not_a("a sitemap", &text));
    }
    Ok(listed.into_reading("sitemap.txt", warnings))
}

struct Listed<'a> {
    input: Input<'a>,
    items: Items<'a>,
    children: Vec<Child>,
    zone: TimeZone,
}

impl Listed<'_> {
    /// Returns whether closing tags were missing.
    fn walk<'a>(&mut self, reader: &mut Reader<'a>, root: &Element<'a>) -> Result<bool, Failure> {
        let mut records = 0;
        while let Some(element) = reader.descendant(root)? {
            if RECORDS.iter().any(|name| element.tag.is(name)) {
                records += 1;
                self.add_record(reader, &element, root.tag.is("sitemapindex") || element.tag.is("sitemap"))?;
            } else if element.tag.is("loc") {
                records += 1;
                let location = reader.text(&element)?;
                reader.warnings.add("addresses outside a url element were read");
                self.add(reader, &element, &location, Draft::default(), root.tag.is("sitemapindex").then_some(""))?;
            }
        }
        if records > 0 && self.count() == 0 {
            return Err(Failure::new(Reason::Unreadable, "none of the sitemap's entries has a web address in its loc"));
        }
        reader.finish(records > 0)
    }

    fn add_record<'a>(&mut self, reader: &mut Reader<'a>, record: &Element<'a>, is_child: bool) -> Result<(), Failure> {
        let (mut location, mut lastmod, mut draft) = (String::new(), String::new(), Draft::default());
        while let Some(element) = reader.child(record)? {
            let is_own = element.namespace == Namespace::Own || element.tag.prefix() == record.tag.prefix();
            let is_news = element.namespace == Namespace::News;
            if is_news && element.tag.is("news") {
                continue;
            }
            let content = reader.content(&element)?;
            if is_own && element.tag.is("loc") && location.is_empty() {
                location = reader.text_of(content).into_owned();
            } else if is_own && element.tag.is("lastmod") {
                lastmod = reader.text_of(content).trim().to_owned();
            } else if is_news && element.tag.is("title") {
                draft.title = Some(html::guess_text(&reader.text_of(content)));
            } else if is_news && element.tag.is("publication_date") {
                draft.published = self.date(&reader.text_of(content), &mut reader.warnings);
            }
        }
        reader.check_whole(record)?;
        draft.updated = self.date(&lastmod, &mut reader.warnings);
        self.add(reader, record, &location, draft, is_child.then_some(&lastmod))
    }

    /// Adds a page, or with `child_lastmod` (as written) a child sitemap.
    fn add(
        &mut self,
        reader: &mut Reader,
        record: &Element,
        location: &str,
        draft: Draft,
        child_lastmod: Option<&str>,
    ) -> Result<(), Failure> {
        self.input.check_room(self.count())?;
        match (link::web(location, record.base.as_deref()), child_lastmod) {
            (None, _) => reader.warnings.add_example(NO_ADDRESS, location),
            (Some(url), None) => self.items.add(Draft { link: Some(url.into()), ..draft })?,
            (Some(url), Some(written)) => {
                // A year or a month alone says too little about when to read the child again.
                let lastmod = draft.updated.filter(|_| written.len() > "2026-08".len());
                self.children.push(Child { url, lastmod, date_only: lastmod.is_some() && !names_time(written) });
            }
        }
        Ok(())
    }

    /// A date alone is midnight UTC, whatever the source's zone.
    fn date(&self, text: &str, warnings: &mut Warnings) -> Option<Time> {
        let utc = TimeZone::UTC;
        feed::read_date(text, if names_time(text) { &self.zone } else { &utc }, warnings)
    }

    fn count(&self) -> usize {
        self.items.count() + self.children.len()
    }

    fn into_reading(self, format: &str, mut warnings: Warnings) -> Reading {
        if self.count() > PROTOCOL_URLS || self.input.bytes.len() > PROTOCOL_BYTES {
            warnings.add("the sitemap is past the protocol's limit of 50,000 URLs and 50 MiB; all of it was read");
        }
        Reading { children: self.children, ..self.items.into_reading(format, warnings) }
    }
}

/// Whether a date has a time of day. The colon of `2026-08-04+09:00` is its zone's.
fn names_time(date: &str) -> bool {
    let date = date.trim();
    date.contains(':') && !(date.len() == "2026-08-04+09:00".len() && matches!(date.as_bytes()[10], b'+' | b'-'))
}
