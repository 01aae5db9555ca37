//! The requests of one search: each address once, within the deadline, and all on the record.

use std::collections::HashSet;
use std::time::Duration;

use shinchaku_shared::address::{self, bare};
use shinchaku_shared::message::{Inquiry, Kind, Lead, LeadKind, Preview, ReadAs, Tried, Via};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::time::Time;
use url::Url;

use super::plain;
use super::reading::{DocumentContext, Findings, Found};
use crate::render::{Goal, Renderer};
use crate::web::headers::{Link, links};
use crate::web::{Halt, Visit, Web, is_fetchable};

/// The time that the answer needs to get back before the deadline.
const RETURN_TRIP: Duration = Duration::from_millis(250);

/// A document that was fetched.
pub(super) struct Visited {
    /// The address to watch, before any temporary redirect.
    pub address: Url,
    /// Where it came from.
    pub url: Url,
    pub is_page: bool,
    pub found: Vec<Found>,
    pub leads: Vec<(Lead, Via)>,
}

pub(super) struct Requests<'a> {
    web: &'a Web,
    renderer: &'a Renderer,
    inquiry: &'a Inquiry,
    shutdown: &'a Shutdown,
    pub tried: Vec<Tried>,
    asked: HashSet<Url>,
    /// The hosts that have turned us away, or cannot be reached.
    given_up: HashSet<String>,
    is_over: bool,
}

impl<'a> Requests<'a> {
    pub(super) fn new(web: &'a Web, renderer: &'a Renderer, inquiry: &'a Inquiry, shutdown: &'a Shutdown) -> Self {
        let (tried, asked, given_up) = Default::default();
        Requests { web, renderer, inquiry, shutdown, tried, asked, given_up, is_over: false }
    }

    pub(super) fn has_given_up(&self, url: &Url) -> bool {
        self.is_over || self.given_up.contains(address::host(url))
    }

    fn begin(&self) -> Visit<'a> {
        Visit::new(&self.inquiry.access, self.inquiry.deadline - RETURN_TRIP, self.shutdown)
    }

    pub(super) async fn sitemaps_in_robots(&self, page: &Url) -> Vec<Url> {
        let mut visit = self.begin();
        let robots = self.in_time(self.web.robots(&mut visit, page)).await;
        let named = robots.iter().flat_map(|robots| robots.rules.sitemaps()).filter_map(|line| page.join(line).ok());
        let mut known = HashSet::new();
        named.filter(|url| known.insert(url.clone())).collect()
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        let left = (self.inquiry.deadline - RETURN_TRIP).since(Time::now());
        match self.shutdown.run_until_cancelled(tokio::time::timeout(left, work)).await {
            Some(Ok(done)) => done,
            Some(Err(_)) => Err(Failure::new(Reason::Timeout, "no answer came before the search had to end").into()),
            None => Err(Halt::Stopping),
        }
    }

    /// Fetches an address and reads it as the first of `kinds` that fits, unless there is no point. What is found is
    /// compared with `shown`, the newest rows that the site shows.
    pub(super) async fn visit(&mut self, url: &Url, via: Via, kinds: Vec<Kind>, shown: &[Preview]) -> Option<Visited> {
        let url = bare(url.clone());
        if !is_fetchable(&url) || self.has_given_up(&url) || !self.asked.insert(url.clone()) {
            return None;
        }
        let mut visit = self.begin();
        visit.wants_feed = via != Via::Url && kinds == [Kind::Feed];
        let examined = self.in_time(Box::pin(self.examine(&mut visit, &url, via, kinds, shown))).await;
        let fetch = visit.fetch;
        let (status, content_type, bytes) = (fetch.status, fetch.content_type, fetch.bytes);
        let tried = Tried { url: url.to_string(), status, content_type, bytes, verdict: String::new(), failure: None };
        let last = fetch.redirected_to.unwrap_or_else(|| url.clone());
        let is_repeat = last != url && !self.asked.insert(last.clone());
        let (address, findings, header_links) = match examined {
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
        self.tried.push(Tried { failure: findings.undrawn, ..tried });
        let found = if is_repeat { Vec::new() } else { findings.found };
        let in_page = findings.leads.into_iter().map(|lead| (lead, Via::Link));
        let leads =
            in_page.chain(header_links.iter().filter_map(header_lead).map(|lead| (lead, Via::LinkHeader))).collect();
        Some(Visited { address, url: last, is_page: findings.is_page, found, leads })
    }

    async fn examine(
        &self,
        visit: &mut Visit<'_>,
        url: &Url,
        via: Via,
        kinds: Vec<Kind>,
        shown: &[Preview],
    ) -> Result<(Url, Findings, Vec<Link>), Halt> {
        let (answer, drawing) = if self.inquiry.access.render && kinds.contains(&Kind::Page) {
            let read_as = &ReadAs { kind: Kind::Page, ..self.inquiry.read_as.clone() };
            let is_expected = self.tried.is_empty() && (url.path() != "/" || read_as.select.is_some());
            let goal = if is_expected { Goal::List(read_as) } else { Goal::PossibleList(read_as) };
            self.renderer.draw(self.web, visit, url, goal).await?
        } else {
            (self.web.get(visit, url).await?, None)
        };
        let header_links = links(&answer.response.headers, &answer.url);
        // The address that a person gave is kept, with the rights that go with it, until polls adopt another.
        let address = if visit.fetch.permanent && via != Via::Url { answer.url.clone() } else { url.clone() };
        let context = DocumentContext {
            address: address.clone(),
            home: self.inquiry.access.home.clone(),
            shown: shown.to_vec(),
            url: answer.url,
            content_type: visit.fetch.content_type.clone(),
            via,
            kinds,
            read_as: self.inquiry.read_as.clone(),
            effort: self.inquiry.effort,
            max_nesting: self.web.settings.max_nesting,
            max_items: self.web.settings.max_items,
            max_expansion: self.web.settings.max_expansion,
        };
        let examined = context.clone();
        let mut findings = self.web.open(answer.response.body, move |bytes| examined.examine(bytes)).await?;
        if let Some(drawing) = drawing {
            plain::prefer(self.web, self.begin(), &context, drawing, &mut findings).await;
        }
        Ok((address, findings, header_links))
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

fn header_lead(link: &Link) -> Option<Lead> {
    let media_type = link.parameter("type").unwrap_or_default().to_ascii_lowercase();
    let is_feed = ["rss", "atom", "rdf", "feed+json", "/xml"].iter().any(|word| media_type.contains(word));
    (link.is("feed") || link.is("alternate") && is_feed).then(|| Lead {
        url: link.url.clone(),
        kind: LeadKind::Feed,
        title: link.parameter("title").map(str::to_owned),
    })
}
