//! What a fetched document turns out to be. Only what really parses becomes a candidate.

use shinchaku_parser::page::{self, FeedLink};
use shinchaku_parser::{Input, read, skip};
use shinchaku_shared::message::{Candidate, Effort, Kind, Preview, ReadAs, Reading, Via};
use shinchaku_shared::outcome::{Failure, Reason};
use url::Url;

const PREVIEW_ITEMS: usize = 50;
const OTHER_LISTS: usize = 8;

/// A document that is to be examined, without its bytes.
pub(super) struct Specimen {
    /// The address to watch, before any temporary redirect.
    pub address: Url,
    /// Where the bytes came from.
    pub url: Url,
    pub content_type: Option<String>,
    pub via: Via,
    /// What it may be, in the order to try.
    pub kinds: Vec<Kind>,
    pub read_as: ReadAs,
    pub effort: Effort,
    pub max_nesting: usize,
    pub max_items: usize,
}

#[derive(Default)]
pub(super) struct Findings {
    pub bytes: u64,
    pub verdict: String,
    /// Each with whether a poll of it would have anything to show.
    pub candidates: Vec<(Candidate, bool)>,
    /// The feeds that a page names; looked for only in the page that the search starts from.
    pub feed_links: Vec<FeedLink>,
    /// A challenge, or what is broken in the feed or sitemap that the search starts from.
    pub failure: Option<Failure>,
}

impl Specimen {
    pub(super) fn examine(&self, bytes: &[u8]) -> Findings {
        let mut findings = Findings { bytes: bytes.len() as u64, ..Findings::default() };
        let mut failures = Vec::new();
        for &kind in &self.kinds {
            let read_as = ReadAs { kind, ..self.read_as.clone() };
            let input = self.input(bytes, &read_as);
            match read(input) {
                Ok(reading) => findings.candidates.push(self.candidate(kind, reading)),
                Err(failure) if failure.reason == Reason::Challenge => {
                    return Findings { verdict: failure.message.clone(), failure: Some(failure), ..findings };
                }
                Err(failure) if failure.reason == Reason::Unreadable && self.via == Via::Url && kind != Kind::Page => {
                    return Findings { verdict: failure.message.clone(), failure: Some(failure), ..findings };
                }
                Err(failure) => failures.push(failure),
            }
            if kind == Kind::Page && self.effort == Effort::Alternatives {
                self.other_lists(bytes, &mut findings.candidates);
            }
            if !findings.candidates.is_empty() {
                break;
            }
        }
        let first = findings.candidates.first().map(|(candidate, _)| candidate);
        if self.via == Via::Url && first.is_none_or(|candidate| candidate.kind == Kind::Page) {
            findings.feed_links = page::feed_links(self.input(bytes, &self.read_as));
        }
        findings.verdict = match first {
            Some(Candidate { kind: Kind::Page, items, .. }) => format!("a page with a list of {}", count(*items)),
            Some(Candidate { kind, items, .. }) => format!("a {kind} with {}", count(*items)),
            None => self.why_not(&failures),
        };
        findings
    }

    fn why_not(&self, failures: &[Failure]) -> String {
        let is_html = failures.iter().any(|failure| failure.root.as_deref() == Some("html"));
        let telling = match self.kinds[..] {
            [kind @ (Kind::Feed | Kind::Sitemap)] if is_html => return format!("an HTML page, not a {kind}"),
            _ if is_html => failures.last(),
            _ => failures.first(),
        };
        telling.map(ToString::to_string).unwrap_or_default()
    }

    fn input<'a>(&'a self, bytes: &'a [u8], read_as: &'a ReadAs) -> Input<'a> {
        let (url, content_type) = (Some(&self.url), self.content_type.as_deref());
        Input { bytes, url, content_type, read_as, seen: &[], max_nesting: self.max_nesting, max_items: self.max_items }
    }

    fn other_lists(&self, bytes: &[u8], candidates: &mut Vec<(Candidate, bool)>) {
        let plain = ReadAs { kind: Kind::Page, time_zone: self.read_as.time_zone.clone(), ..ReadAs::default() };
        for select in page::lists(self.input(bytes, &plain)).unwrap_or_default().into_iter().take(OTHER_LISTS) {
            let read_as = ReadAs { select: Some(select), ..plain.clone() };
            if candidates.iter().all(|(candidate, _)| candidate.select != read_as.select)
                && let Ok(reading) = read(self.input(bytes, &read_as))
            {
                candidates.push(self.candidate(Kind::Page, Reading { select: read_as.select, ..reading }));
            }
        }
    }

    fn candidate(&self, kind: Kind, reading: Reading) -> (Candidate, bool) {
        let items = u32::try_from(reading.items.len() + reading.children.len()).unwrap_or(u32::MAX);
        let entries = reading.items.into_iter().map(|item| Preview {
            title: item.title,
            link: item.link,
            published: item.published.or(item.updated),
        });
        let children = reading.children.into_iter();
        let children = children.map(|it| Preview { title: None, link: Some(it.url.into()), published: it.lastmod });
        let mut preview: Vec<_> = entries.chain(children).collect();
        let is_own = |item: &Preview| item.link.as_ref().is_some_and(|link| skip(&self.url, link, None).is_none());
        let has_items = preview.iter().any(|item| kind != Kind::Sitemap || is_own(item));
        preview.truncate(PREVIEW_ITEMS);
        preview.shrink_to_fit();
        let (via, select) = match kind {
            Kind::Page => (Via::List, reading.select.or_else(|| self.read_as.select.clone())),
            _ => (self.via, None),
        };
        (Candidate { kind, url: self.address.clone(), via, title: reading.title, items, select, preview }, has_items)
    }
}

fn count(items: u32) -> String {
    if items == 1 { "1 item".into() } else { format!("{items} items") }
}
