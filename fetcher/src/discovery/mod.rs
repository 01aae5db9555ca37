//! Finds the ways to watch a site, and orders them by evidence.
//!
//! It first looks for the list that a visitor would read: on the page itself, in its frames or JSON, or in the newsroom
//! that it links to. Feeds and sitemaps are then judged by whether they hold that list's newest rows.

mod judge;
mod places;
mod plain;
mod reading;
mod requests;

use std::collections::VecDeque;

use shinchaku_shared::address::{self, bare};
use shinchaku_shared::message::{Discovery, Effort, Inquiry, Kind, Lead, LeadKind, Preview, Via};
use shinchaku_shared::process::Shutdown;
use url::Url;

use self::judge::{Rank, Way};
use self::reading::Found;
use self::requests::{Requests, Visited};
use crate::render::Renderer;
use crate::web::Web;

/// How many of the feeds that a site names, and of the sitemaps that robots.txt names, are tried.
const NAMED_TRIES: usize = 12;
/// How many further pages are read in search of the site's list.
const PAGE_TRIES: usize = 7;

pub(crate) async fn discover(web: &Web, renderer: &Renderer, inquiry: &Inquiry, shutdown: &Shutdown) -> Discovery {
    // Whoever gives a selector to add a source has chosen the page.
    let is_selected = inquiry.effort == Effort::First && inquiry.read_as.select.is_some();
    let kind = inquiry.kind.or(is_selected.then_some(Kind::Page));
    let (ways, leads, site, shown) = Default::default();
    let mut search =
        Search { requests: Requests::new(web, renderer, inquiry, shutdown), inquiry, kind, ways, leads, site, shown };
    search.run().await;
    let terms = search.leads.iter().find(|(lead, _)| lead.kind == LeadKind::Terms).map(|(lead, _)| lead.url.clone());
    let mut ways = std::mem::take(&mut search.ways);
    // A lesser way must not be taken for the best only because this fetcher had to stop.
    ways.retain(|way| search.wants(way.candidate.kind) && (way.rank == Rank::Best || !shutdown.is_cancelled()));
    ways.sort_by_key(|way| way.rank);
    Discovery { candidates: ways.into_iter().map(|way| way.candidate).collect(), tried: search.requests.tried, terms }
}

struct Search<'a> {
    requests: Requests<'a>,
    inquiry: &'a Inquiry,
    kind: Option<Kind>,
    ways: Vec<Way>,
    /// All that the pages have named, and how.
    leads: Vec<(Lead, Via)>,
    /// The page that a source would stand for. `None` if the address is no page.
    site: Option<Url>,
    /// Which of `ways` is the list of news that the site shows its visitors.
    shown: Option<usize>,
}

impl Search<'_> {
    fn wants(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }

    fn has(&self, rank: Rank) -> bool {
        self.ways.iter().any(|way| way.rank <= rank && self.wants(way.candidate.kind))
    }

    fn is_done(&self, rank: Rank) -> bool {
        self.inquiry.effort == Effort::First && self.has(rank)
    }

    /// What the address that a person gave may be. It is always read as a page too, for what that links to.
    fn kinds(&self) -> Vec<Kind> {
        let kinds = [Kind::Feed, Kind::Sitemap, Kind::Json, Kind::Page];
        kinds.into_iter().filter(|kind| self.wants(*kind) || *kind == Kind::Page).collect()
    }

    async fn run(&mut self) {
        let home = bare(self.inquiry.access.home.clone());
        let first = self.requests.visit(&home, Via::Url, self.kinds(), &[]).await;
        // A mistyped address must not quietly become some other feed of its site.
        if first.is_none() && self.inquiry.effort == Effort::First && home.path() != "/" {
            return;
        }
        let looks_above = first.is_none() || self.inquiry.effort == Effort::Alternatives;
        let start = first.as_ref().map_or(home.clone(), |first| first.url.clone());
        match first {
            Some(page) if page.is_page => self.find_list(page).await,
            Some(document) => self.ways.extend(document.found.into_iter().map(judge::given)),
            None => {}
        }
        if looks_above {
            self.look_above(&home).await;
        }
        if self.wants(Kind::Feed) {
            self.find_feeds(&start).await;
        }
        if self.wants(Kind::Sitemap) && !self.is_done(Rank::Sitemap) && !self.requests.has_given_up(&start) {
            self.find_sitemaps(&start).await;
        }
    }

    /// Follows a page to the list that shows its site's news.
    async fn find_list(&mut self, page: Visited) {
        self.site = Some(page.address.clone());
        let mut queue = VecDeque::new();
        self.take_page(page, None, &mut queue);
        for _ in 0..PAGE_TRIES {
            let is_sure = self.shown.is_some();
            queue.retain(|(lead, from): &(Lead, Url)| {
                !(is_sure && lead.kind.is_part_of_page() && self.site.as_ref() == Some(from))
            });
            let Some((lead, from)) = queue.pop_front() else { return };
            let kind = if lead.kind == LeadKind::Json { Kind::Json } else { Kind::Page };
            let newest = self.newest();
            if let Some(page) = self.requests.visit(&lead.url, Via::Link, vec![kind], &newest).await {
                self.take_page(page, Some((lead.kind, from)), &mut queue);
            }
        }
    }

    /// Takes a page's list and queues its leads. `came` is the kind of lead that led to it, and from which page.
    fn take_page(&mut self, page: Visited, came: Option<(LeadKind, Url)>, queue: &mut VecDeque<(Lead, Url)>) {
        let by = came.as_ref().map(|(kind, _)| *kind);
        let site = match came {
            Some((LeadKind::Frame | LeadKind::Json | LeadKind::LaterPage, from)) => from,
            _ => page.address.clone(),
        };
        let shown = self.shown.map(|shown| &self.ways[shown]);
        let is_better = page.found.first().is_some_and(|found| judge::is_better_list(found, by, shown));
        if is_better || (by == Some(LeadKind::Refresh) && self.shown.is_none()) {
            self.site = Some(site.clone());
        }
        if is_better {
            if let Some(before) = self.shown.replace(self.ways.len()) {
                self.ways[before].rank = Rank::OtherList;
            }
            if by.is_some() {
                queue.clear();
            }
        }
        let has_list = page.found.first().is_some_and(|found| found.candidate.doubt.is_none());
        let lists = page.found.into_iter().enumerate();
        self.ways.extend(lists.map(|(place, found)| judge::list(found, by, &site, is_better && place == 0)));
        let is_wanted = |lead: &&Lead| match lead.kind {
            _ if self.inquiry.read_as.select.is_some() && self.inquiry.effort != Effort::Alternatives => false,
            LeadKind::Newsroom => matches!(by, None | Some(LeadKind::Refresh | LeadKind::Frame)),
            kind if kind.is_successor() => is_better || by.is_none(),
            kind => kind.is_part_of_page() && !has_list,
        };
        // A page's own parts come before the other newsrooms that are waiting.
        let wanted: Vec<&Lead> = page.leads.iter().map(|(lead, _)| lead).filter(is_wanted).collect();
        wanted.into_iter().rev().for_each(|lead| queue.push_front((lead.clone(), site.clone())));
        self.leads.extend(page.leads);
    }

    /// The newest rows that the site shows.
    fn newest(&self) -> Vec<Preview> {
        self.shown.map(|shown| self.ways[shown].newest.clone()).unwrap_or_default()
    }

    /// When an address has gone, the page above it or the front page may name the new feed. In a repair their own lists
    /// are offered too, since a list may have moved there.
    async fn look_above(&mut self, home: &Url) {
        let is_repair = self.inquiry.effort == Effort::Alternatives;
        if !is_repair && !self.wants(Kind::Feed) {
            return;
        }
        for path in [if home.path().ends_with('/') { "../" } else { "./" }, "/"] {
            let Ok(url) = home.join(path) else { continue };
            let Some(page) = self.requests.visit(&url, Via::Url, self.kinds(), &[]).await else { continue };
            match page.is_page {
                true if is_repair && self.shown.is_none() => self.find_list(page).await,
                true => {
                    let lists = page.found.into_iter().filter(|_| is_repair);
                    self.ways.extend(lists.map(|found| judge::list(found, None, &url, false)));
                    self.leads.extend(page.leads);
                }
                false => self.ways.extend(page.found.into_iter().map(judge::given)),
            }
        }
    }

    async fn find_feeds(&mut self, start: &Url) {
        let page = self.site.clone().unwrap_or_else(|| start.clone());
        let mut named: Vec<_> = (self.leads.iter())
            .filter(|(lead, _)| matches!(lead.kind, LeadKind::Feed | LeadKind::FeedLink))
            .cloned()
            .collect();
        named.sort_by_key(|(lead, _)| {
            (places::is_comments(&lead.url, lead.title.as_deref()), !places::is_within(&lead.url, &page), lead.kind)
        });
        let named = named.into_iter().take(NAMED_TRIES).map(|(lead, via)| (lead.url, via, lead.title));
        let guessed = places::feed_paths(&page, self.site.is_some()).into_iter().map(|url| (url, Via::Path, None));
        let newest = self.newest();
        for (url, via, title) in named.chain(guessed) {
            if self.is_done(Rank::Best) {
                return;
            }
            for found in
                self.requests.visit(&url, via, vec![Kind::Feed], &newest).await.into_iter().flat_map(|it| it.found)
            {
                self.take(found, title.as_deref());
            }
        }
    }

    /// Several sitemaps, or one on another host, are watched through the robots.txt that names them.
    async fn find_sitemaps(&mut self, start: &Url) {
        let named = self.requests.sitemaps_in_robots(start).await;
        let is_one_own =
            matches!(&named[..], [only] if address::host(only) == address::host(start) && only.port() == start.port());
        let (newest, first) = (self.newest(), self.ways.len());
        let (urls, via) = match &named[..] {
            [] => (start.join("/sitemap.xml").into_iter().collect(), Via::Path),
            _ => (named.clone(), Via::Robots),
        };
        for url in urls.iter().take(NAMED_TRIES) {
            for found in
                self.requests.visit(url, via, vec![Kind::Sitemap], &newest).await.into_iter().flat_map(|it| it.found)
            {
                self.take(found, None);
            }
            if self.is_done(Rank::Sitemap) {
                break;
            }
        }
        let best = self.ways[first..].iter().min_by_key(|way| way.rank).filter(|_| !named.is_empty() && !is_one_own);
        if let Some((best, robots)) = best.zip(start.join("/robots.txt").ok()) {
            self.ways.insert(first, judge::all_sitemaps(best, robots, &named));
        }
    }

    fn take(&mut self, found: Found, link_title: Option<&str>) {
        let shown = self.shown.map(|shown| &self.ways[shown]);
        self.ways.push(judge::feed_or_sitemap(found, link_title, self.site.as_ref(), shown));
    }
}
