//! Finds the ways to watch a site: the URL itself, the feeds that it names, conventional paths, sitemaps, and the
//! page's own list, in that order.

mod places;
mod reading;

use std::collections::HashSet;
use std::time::Duration;

use shinchaku_shared::address;
use shinchaku_shared::message::{Candidate, Discovery, Effort, Inquiry, Kind, Tried, Via};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::time::Time;
use url::Url;

use self::reading::{Findings, Specimen};
use crate::web::headers::{Link, links};
use crate::web::{Halt, Visit, Web, bare, is_fetchable};

/// How many of the feeds that a page names, and of the sitemaps that robots.txt names, are tried.
const NAMED_TRIES: usize = 12;
/// The time that the answer needs to get back before the deadline.
const RETURN_TRIP: Duration = Duration::from_millis(250);

pub(crate) async fn discover(web: &Web, inquiry: &Inquiry, shutdown: &Shutdown) -> Discovery {
    // Whoever gives a selector to add a source has chosen the page.
    let is_selected = inquiry.effort == Effort::First && inquiry.read_as.select.is_some();
    let kind = inquiry.kind.or(is_selected.then_some(Kind::Page));
    let (found, tried, asked, given_up) = Default::default();
    let mut search = Search { web, inquiry, shutdown, kind, found, tried, asked, given_up, is_over: false };
    search.run().await;
    if shutdown.is_cancelled() {
        // A lesser way must not be taken for the best only because this fetcher had to stop.
        search.found.retain(|(rank, _)| *rank == Rank::Good);
    }
    search.found.sort_by_key(|(rank, _)| *rank);
    Discovery { candidates: search.found.into_iter().map(|(_, candidate)| candidate).collect(), tried: search.tried }
}

/// Best first. Within a rank, candidates stay in the order in which they were found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Good,
    List,
    Empty,
    Comments,
}

/// An address that may be a feed or a sitemap.
struct Lead {
    url: Url,
    via: Via,
    /// What the link to it calls it.
    title: Option<String>,
}

impl Lead {
    fn new(url: Url, via: Via) -> Lead {
        Lead { url, via, title: None }
    }
}

/// A document that was fetched, and the feeds that it names.
struct Page {
    url: Url,
    leads: Vec<Lead>,
}

struct Search<'a> {
    web: &'a Web,
    inquiry: &'a Inquiry,
    shutdown: &'a Shutdown,
    kind: Option<Kind>,
    found: Vec<(Rank, Candidate)>,
    tried: Vec<Tried>,
    asked: HashSet<Url>,
    /// The hosts that have turned us away, or cannot be reached.
    given_up: HashSet<String>,
    is_over: bool,
}

impl Search<'_> {
    fn wants(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }

    fn kinds(&self) -> Vec<Kind> {
        [Kind::Feed, Kind::Sitemap, Kind::Page].into_iter().filter(|kind| self.wants(*kind)).collect()
    }

    fn is_done(&self) -> bool {
        self.is_over || self.inquiry.effort == Effort::First && self.found.iter().any(|(rank, _)| *rank == Rank::Good)
    }

    fn visit(&self) -> Visit<'_> {
        Visit::new(&self.inquiry.access, self.inquiry.deadline - RETURN_TRIP, self.shutdown)
    }

    async fn run(&mut self) {
        let home = bare(self.inquiry.access.home.clone());
        let page = self.follow(Lead::new(home.clone(), Via::Url), self.kinds()).await;
        let is_page = page.is_some() && self.found.iter().all(|(_, candidate)| candidate.kind == Kind::Page);
        // A mistyped address must not quietly become some other feed of its site.
        if page.is_none() && self.inquiry.effort == Effort::First && home.path() != "/" {
            return;
        }
        let looks_above = page.is_none() || self.inquiry.effort == Effort::Alternatives;
        let Page { url, mut leads } = page.unwrap_or(Page { url: home.clone(), leads: Vec::new() });
        if looks_above {
            leads.extend(self.pages_above(&home).await);
        }
        if self.wants(Kind::Feed) {
            leads.sort_by_key(|lead| places::is_comments(&lead.url, lead.title.as_deref()));
            leads.truncate(NAMED_TRIES);
            leads.extend(places::feed_paths(&url, is_page).into_iter().map(|url| Lead::new(url, Via::Path)));
            self.follow_all(leads, Kind::Feed).await;
        }
        if self.wants(Kind::Sitemap) && !self.is_done() && !self.given_up.contains(address::host(&url)) {
            let leads = self.sitemaps(&url).await;
            self.follow_all(leads, Kind::Sitemap).await;
        }
    }

    /// When an address has gone, the page above it or the front page may name the new feed. Returns the feeds that they
    /// name. In a repair their own lists are offered too, since a list may have moved there.
    async fn pages_above(&mut self, home: &Url) -> Vec<Lead> {
        let kinds = match self.inquiry.effort {
            Effort::Alternatives => self.kinds(),
            _ if self.wants(Kind::Feed) => vec![Kind::Feed],
            _ => return Vec::new(),
        };
        let mut leads = Vec::new();
        for path in [if home.path().ends_with('/') { "../" } else { "./" }, "/"] {
            let Ok(url) = home.join(path) else { continue };
            let page = self.follow(Lead::new(url, Via::Url), kinds.clone()).await;
            leads.extend(page.into_iter().flat_map(|page| page.leads));
        }
        leads
    }

    async fn sitemaps(&self, page: &Url) -> Vec<Lead> {
        let mut visit = self.visit();
        let robots = self.in_time(self.web.robots(&mut visit, page)).await;
        let named = robots.iter().flat_map(|robots| robots.rules.sitemaps()).filter_map(|line| page.join(line).ok());
        let leads: Vec<_> = named.take(NAMED_TRIES).map(|url| Lead::new(url, Via::Robots)).collect();
        if leads.is_empty() {
            return page.join("/sitemap.xml").into_iter().map(|url| Lead::new(url, Via::Path)).collect();
        }
        leads
    }

    async fn follow_all(&mut self, leads: Vec<Lead>, kind: Kind) {
        for lead in leads {
            self.follow(lead, vec![kind]).await;
        }
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        let left = (self.inquiry.deadline - RETURN_TRIP).since(Time::now());
        match self.shutdown.run_until_cancelled(tokio::time::timeout(left, work)).await {
            Some(Ok(done)) => done,
            Some(Err(_)) => Err(Failure::new(Reason::Timeout, "no answer came before the search had to end").into()),
            None => Err(Halt::Stopping),
        }
    }

    /// Fetches and examines a lead, unless there is no point, and records what came of it.
    async fn follow(&mut self, lead: Lead, kinds: Vec<Kind>) -> Option<Page> {
        let url = bare(lead.url.clone());
        let is_pointless = self.is_done() || !is_fetchable(&url) || self.given_up.contains(address::host(&url));
        if is_pointless || !self.asked.insert(url.clone()) {
            return None;
        }
        let mut visit = self.visit();
        visit.wants_feed = lead.via != Via::Url && kinds == [Kind::Feed];
        let examined = self.in_time(Box::pin(self.examine(&mut visit, &url, lead.via, kinds))).await;
        let fetch = visit.fetch;
        let (status, content_type, bytes) = (fetch.status, fetch.content_type, fetch.bytes);
        let tried = Tried { url: url.to_string(), status, content_type, bytes, verdict: String::new(), failure: None };
        let last = fetch.redirected_to.unwrap_or_else(|| url.clone());
        let is_repeat = last != url && !self.asked.insert(last.clone());
        let (findings, header_links) = match examined {
            Ok(examined) => examined,
            Err(halt) => {
                self.is_over = !matches!(halt, Halt::Failed(_)) || Time::now() >= self.inquiry.deadline - RETURN_TRIP;
                self.fail(tried, &last, halt.into());
                return None;
            }
        };
        let tried = Tried { bytes: Some(findings.bytes), verdict: findings.verdict, ..tried };
        if let Some(failure) = findings.failure {
            self.fail(tried, &last, failure);
            return None;
        }
        self.tried.push(tried);
        if !is_repeat {
            self.found.extend(findings.candidates.into_iter().map(|(it, has_items)| (rank(&lead, &it, has_items), it)));
        }
        let in_page = findings.feed_links.into_iter().map(|it| Lead { url: it.url, via: Via::Link, title: it.title });
        Some(Page { url: last, leads: in_page.chain(header_links.iter().filter_map(header_lead)).collect() })
    }

    async fn examine(
        &self,
        visit: &mut Visit<'_>,
        url: &Url,
        via: Via,
        kinds: Vec<Kind>,
    ) -> Result<(Findings, Vec<Link>), Halt> {
        let answer = self.web.get(visit, url).await?;
        let header_links = links(&answer.response.headers, &answer.url);
        let specimen = Specimen {
            // The address that a person gave is kept, with the rights that go with it, until polls adopt another.
            address: if visit.fetch.permanent && via != Via::Url { answer.url.clone() } else { url.clone() },
            url: answer.url,
            content_type: visit.fetch.content_type.clone(),
            via,
            kinds,
            read_as: self.inquiry.read_as.clone(),
            effort: self.inquiry.effort,
            max_nesting: self.web.settings.max_nesting,
            max_items: self.web.settings.max_items,
        };
        Ok((self.web.open(answer.response.body, move |bytes| specimen.examine(bytes)).await?, header_links))
    }

    fn fail(&mut self, tried: Tried, last: &Url, failure: Failure) {
        let is_whole_host = match failure.reason {
            Reason::RateLimited | Reason::RobotsUnreachable | Reason::PrivateAddress | Reason::Dns => true,
            // After the first answer, these may be one path's fault.
            reason => (reason.is_network() || reason == Reason::Challenge) && self.tried.is_empty(),
        };
        if is_whole_host {
            self.given_up.insert(address::host(last).to_owned());
        }
        self.tried.push(Tried { verdict: failure.message.clone(), failure: Some(failure), ..tried });
    }
}

fn rank(lead: &Lead, candidate: &Candidate, has_items: bool) -> Rank {
    let titles = lead.title.iter().chain(&candidate.title).map(String::as_str);
    match candidate.kind {
        Kind::Page => Rank::List,
        _ if lead.via == Via::Url => Rank::Good,
        Kind::Feed if places::is_comments(&candidate.url, titles) => Rank::Comments,
        _ if has_items => Rank::Good,
        _ => Rank::Empty,
    }
}

fn header_lead(link: &Link) -> Option<Lead> {
    let media_type = link.parameter("type").unwrap_or_default().to_ascii_lowercase();
    let is_feed = ["rss", "atom", "rdf", "feed+json", "/xml"].iter().any(|word| media_type.contains(word));
    (link.is("feed") || link.is("alternate") && is_feed).then(|| Lead {
        url: link.url.clone(),
        via: Via::LinkHeader,
        title: link.parameter("title").map(str::to_owned),
    })
}
