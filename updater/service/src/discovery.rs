//! Asking a fetcher how a site can be watched: to add a source, and to repair one.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use http::StatusCode;
use shinchaku_records::{Candidate, Choice, Discover, Discovery, Options, Proposal, Repair};
use shinchaku_rules::identity::address_key;
use shinchaku_rules::model::SourceRow;
use shinchaku_rules::options::{access, read_as};
use shinchaku_shared::address;
use shinchaku_shared::ids::Cursor;
use shinchaku_shared::message::{self, Access, Doubt, DoubtReason, Effort, Inquiry, Kind, RenderInquiry};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::entries::EntryScan;
use url::Url;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::lookup::find;
use crate::options::{checked as checked_options, checked_url};
use crate::status::Health;
use crate::workers::{Browser, NO_BROWSER, Workers};

/// Discovery makes a few dozen requests at most, each after the host's pause.
const REQUESTS: u32 = 30;
/// How many of a source's latest entries a proposal is compared with.
const COMPARED: usize = 500;

/// Finding ways to watch a site.
#[derive(Clone, Copy)]
pub struct Discoveries<'a> {
    context: &'a Context,
}

impl<'a> Discoveries<'a> {
    pub fn new(context: &'a Context) -> Self {
        Discoveries { context }
    }

    pub async fn discover(self, request: Discover) -> Result<Discovery> {
        let Discover { url, kind, select, time_zone, allow_private, render } = request;
        let time_zone = shinchaku_shared::time::or_local_zone(time_zone);
        let options =
            checked_options(Options { select, time_zone, allow_private, render, ..Options::default() }, Kind::Page)?;
        let kind = kind.or(options.select.as_ref().map(|_| Kind::Page));
        Ok(self.inquire(&checked_url(&url)?, &options, kind, Effort::All).await?.into())
    }

    /// Gives a source the URL, kind, selector and site of the first good way to watch its URL. Returns why that way was
    /// chosen, and the doubt about it.
    pub(crate) async fn find_way(
        self,
        source: &mut SourceRow,
        kind: Option<Kind>,
    ) -> Result<(Option<Choice>, Option<Doubt>)> {
        let Some(home) = source.url.clone() else { return Ok((None, None)) };
        let Options { select, select_link, select_title, select_date, .. } = &source.options;
        let has_selector = [select, select_link, select_title, select_date].iter().any(|it| it.is_some());
        let kind = kind.or((source.kind == Kind::Page && has_selector).then_some(Kind::Page));
        let found = self.inquire(&home, &source.options, kind, Effort::First).await?;
        let Some(way) = found.candidates.first() else {
            return Err(nothing_found(&home, found, source.options.render));
        };
        let url = address::with_credentials_at_origin(&home, way.url.clone());
        if url.origin() != home.origin() {
            // They were meant for the site that the person named.
            source.options.headers.clear();
            source.options.ignore_robots = None;
        }
        source.options.plain_polls = source.options.render && way.kind == Kind::Page && !way.render;
        source.options.allow_private &= url.host() == home.host();
        (source.url, source.kind, source.options.select) = (Some(url), way.kind, way.select.clone());
        source.site.clone_from(&way.site);
        let choice = Choice { reason: way.reason.clone(), terms: found.terms.as_ref().map(Url::to_string) };
        Ok((Some(choice), way.doubt.clone()))
    }

    /// Proposes new ways to watch a source: those beyond doubt first, and of them those that find the most known
    /// entries. Changes nothing.
    pub async fn repair(self, text: &str) -> Result<Repair> {
        let source = find(&mut self.context.store.read().await?, text).await?;
        let home =
            source.url.clone().ok_or_else(|| Error::invalid("a push source has no address or selector to repair"))?;
        let scan = EntryScan {
            after: Cursor(i64::MAX),
            backwards: true,
            source: Some(source.id),
            with_filtered: true,
            ..EntryScan::default()
        };
        let entries = store::entries::scan(&mut self.context.store.read().await?, &scan, COMPARED).await?.entries;
        let links: HashSet<_> = entries.iter().filter_map(|entry| address_key(entry.link.as_deref()?)).collect();
        let titles: HashSet<&str> = entries.iter().filter_map(|entry| entry.title.as_deref()).collect();
        let is_known = |row: &&shinchaku_records::Preview| {
            row.link.as_deref().and_then(address_key).is_some_and(|link| links.contains(&link))
                || row.title.as_deref().is_some_and(|title| titles.contains(title))
        };

        let options = Options {
            select: None,
            select_link: None,
            select_title: None,
            select_date: None,
            ..source.options.clone()
        };
        // A doubtful source still answers, so what is better is found from its site.
        let is_doubtful =
            store::targets::root(&mut self.context.store.read().await?, source.id).await?.state.doubt.is_some();
        let site = source.site().filter(|site| is_doubtful && site.origin() == home.origin());
        let start = site.map_or_else(|| home.clone(), |site| address::with_credentials_of(&home, site));
        let Discovery { candidates, tried, .. } =
            self.inquire(&start, &options, None, Effort::Alternatives).await?.into();
        let newest = entries.iter().filter(|entry| entry.published.is_some()).max_by_key(|entry| entry.published);
        let is_newest = |row: &shinchaku_records::Preview| {
            newest.is_some_and(
                |entry| if entry.link.is_some() { entry.link == row.link } else { entry.title == row.title },
            )
        };
        let here = address::without_credentials(&home);
        let proposals = candidates.into_iter().filter(|candidate| candidate.items > 0).map(|mut candidate| {
            let known = u32::try_from(candidate.preview.iter().filter(is_known).count()).unwrap_or(u32::MAX);
            let moved = candidate.url != here.as_str();
            // A list that is mostly entries of a trusted source is that source's list, however it looks.
            let is_same_list = !is_doubtful && known as usize * 2 > candidate.preview.len();
            candidate.doubt.take_if(|doubt| is_same_list && doubt.reason == DoubtReason::WeakEvidence);
            // Shown as `***`, which an edit reads as the credentials that the source has.
            if let Ok(url) = candidate.url.parse() {
                candidate.url = address::redact(address::with_credentials_at_origin(&home, url).as_str());
            }
            Proposal { known, moved, candidate }
        });
        let mut repair = Repair { proposals: proposals.collect(), tried };
        // A list that is mostly known entries beats a wider one that merely includes them.
        repair.proposals.sort_by_key(|proposal| {
            let (known, alike) = (proposal.known, proposal.candidate.kind == source.kind);
            let Candidate { doubt, preview, items, .. } = &proposal.candidate;
            let is_behind = is_doubtful && !preview.iter().any(is_newest);
            (
                doubt.is_some(),
                known == 0,
                is_behind,
                !alike,
                Reverse(known),
                proposal.moved,
                if known > 0 { *items } else { 0 },
            )
        });
        Ok(repair)
    }

    /// Reads a source's page, or the one that it has moved to, with another selector. Changes nothing.
    pub async fn try_selector(self, text: &str, moved: Option<&str>, select: String) -> Result<Discovery> {
        let source = find(&mut self.context.store.read().await?, text).await?;
        let home = source.url.ok_or_else(|| Error::invalid("a push source has no page to read"))?;
        let url = moved.map_or_else(|| Ok(home.clone()), checked_url)?;
        let allow_private = source.options.allow_private && url.host() == home.host();
        let kept = if url.origin() == home.origin() { source.options } else { Options::default() };
        let options = checked_options(Options { select: Some(select), allow_private, ..kept }, Kind::Page)?;
        Ok(self.inquire(&url, &options, Some(Kind::Page), Effort::All).await?.into())
    }

    /// Fails unless a fetcher can take an inquiry that needs a browser.
    async fn need_browser(self) -> Result<()> {
        loop {
            let browser = Workers::new(self.context).browser(&mut self.context.store.read().await?).await?;
            match browser {
                Browser::Present => return Ok(()),
                Browser::NotHeardYet => tokio::time::sleep(Duration::from_millis(250)).await,
                Browser::Absent => {
                    return Err(Error::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::NoBrowser.as_str(), NO_BROWSER));
                }
            }
        }
    }

    async fn inquire(
        self,
        url: &Url,
        options: &Options,
        kind: Option<Kind>,
        effort: Effort,
    ) -> Result<message::Discovery> {
        let settings = self.context.settings();
        let mut time = settings.timeout * 2 + settings.host_delay.saturating_mul(REQUESTS);
        if options.render {
            self.need_browser().await?;
            time += settings.render_timeout * 2;
        }
        let access = Access { render: options.render, ..access(url, options) };
        let read_as = read_as(Kind::Page, options);
        let inquiry = Inquiry { access, kind, read_as, effort, deadline: Time::now() + time };
        let (queue, within) = (&self.context.stage.queue, time + Duration::from_secs(5));
        let asking = async {
            if options.render {
                queue.ask(&RenderInquiry(inquiry), within).await
            } else {
                queue.ask(&inquiry, within).await
            }
        };
        let answer = tokio::select! {
            answer = asking => answer.ok(),
            () = Health::new(self.context).until_no_fetcher() => None,
        };
        answer.ok_or_else(|| {
            let cause = self.context.stage.queue.trouble().unwrap_or_else(|| "no fetcher has answered".into());
            Error::unavailable(format!(
                "{cause}; `shinchaku status` shows the workers, and `add --no-fetch` needs none"
            ))
        })
    }
}

fn nothing_found(home: &Url, found: message::Discovery, was_rendered: bool) -> Error {
    let failure = found.tried.first().and_then(|tried| tried.failure.clone());
    let url = address::redact(home.as_str());
    let (reason, detail) = match &failure {
        Some(failure) if found.tried.len() == 1 => (
            failure.reason.as_str(),
            format!(
                "{url}: {failure}. Check the address; `shinchaku discover` looks further afield, and `add --kind` watches it as it is"
            ),
        ),
        Some(failure) => (
            failure.reason.as_str(),
            format!(
                "{url}: {failure}. Another way to watch it was not found by these checks; to watch it anyway, give its kind"
            ),
        ),
        None if !was_rendered && found.tried.first().is_some_and(|page| page.verdict.contains("--render")) => (
            "not_a_feed",
            format!(
                "a feed, a sitemap or a list of articles for {url} was not found by these checks. The page has scripts: if they draw its list, add it with --render; else name its rows with --select"
            ),
        ),
        None => (
            "not_a_feed",
            format!(
                "a feed, a sitemap or a list of articles for {url} was not found by these checks; if the page has a list, name its rows with --select"
            ),
        ),
    };
    Error::new(StatusCode::UNPROCESSABLE_ENTITY, reason, detail).with_tried(Discovery::from(found).tried)
}
