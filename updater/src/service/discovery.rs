//! Asking a fetcher how a site can be watched: to add a source, and to repair one.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use axum::http::StatusCode;
use shinchaku_records::{Discover, Discovery, Options, Proposal, Repair};
use shinchaku_rules::identity::address_key;
use shinchaku_shared::address;
use shinchaku_shared::ids::Cursor;
use shinchaku_shared::message::{self, Effort, Inquiry, Kind};
use shinchaku_shared::time::Time;
use url::Url;

use super::sources::{access, checked_options, checked_url, find, read_as, with_credentials_of};
use super::{Error, Result, Updater};
use crate::store::{EntryScan, SourceRow};

/// Discovery makes a few dozen requests at most, each after the host's pause.
const REQUESTS: u32 = 30;
/// How many of a source's latest entries a proposal is compared with.
const COMPARED: usize = 500;

impl Updater {
    pub(crate) async fn discover(&self, request: Discover) -> Result<Discovery> {
        let Discover { url, kind, select, time_zone, allow_private } = request;
        let options = checked_options(Options { select, time_zone, allow_private, ..Options::default() }, Kind::Page)?;
        let kind = kind.or(options.select.as_ref().map(|_| Kind::Page));
        Ok(self.inquire(&checked_url(&url)?, &options, kind, Effort::All).await?.into())
    }

    /// Gives a source the URL, kind and selector of the first good way to watch its URL.
    pub(super) async fn find_way(&self, source: &mut SourceRow, kind: Option<Kind>) -> Result<()> {
        let Some(home) = source.url.clone() else { return Ok(()) };
        let kind = kind.or((source.kind == Kind::Page).then_some(Kind::Page));
        let found = self.inquire(&home, &source.options, kind, Effort::First).await?;
        let Some(way) = found.candidates.first() else { return Err(nothing_found(&home, found)) };
        let url = with_credentials_of(&home, way.url.clone());
        if url.origin() != home.origin() {
            // They were meant for the site that the person named.
            source.options.headers.clear();
            source.options.ignore_robots = None;
        }
        source.options.allow_private &= url.host() == home.host();
        (source.url, source.kind, source.options.select) = (Some(url), way.kind, way.select.clone());
        Ok(())
    }

    /// Proposes new ways to watch a source, those that find the most known entries first. Changes nothing.
    pub(crate) async fn repair(&self, text: &str) -> Result<Repair> {
        let source = find(&mut self.store.read().await?, text).await?;
        let home =
            source.url.clone().ok_or_else(|| Error::invalid("a push source has no address or selector to repair"))?;
        let scan = EntryScan {
            after: Cursor(i64::MAX),
            backwards: true,
            source: Some(source.id),
            with_filtered: true,
            ..EntryScan::default()
        };
        let entries = self.store.read().await?.scan_entries(&scan, COMPARED).await?;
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
        let Discovery { candidates, tried } = self.inquire(&home, &options, None, Effort::Alternatives).await?.into();
        let here = address::without_credentials(&home);
        let proposals = candidates.into_iter().filter(|candidate| candidate.items > 0).map(|mut candidate| {
            let known = u32::try_from(candidate.preview.iter().filter(is_known).count()).unwrap_or(u32::MAX);
            let moved = candidate.url != here.as_str();
            // Shown as `***`, which an edit reads as the credentials that the source has.
            if let Ok(url) = candidate.url.parse() {
                candidate.url = address::redact(with_credentials_of(&home, url).as_str());
            }
            Proposal { known, moved, candidate }
        });
        let mut repair = Repair { proposals: proposals.collect(), tried };
        // A list that is mostly known entries beats a wider one that merely includes them.
        repair.proposals.sort_by_key(|proposal| {
            let (known, alike) = (proposal.known, proposal.candidate.kind == source.kind);
            (known == 0, !alike, Reverse(known), proposal.moved, if known > 0 { proposal.candidate.items } else { 0 })
        });
        Ok(repair)
    }

    /// Reads a source's page, or the one that it has moved to, with another selector. Changes nothing.
    pub(crate) async fn try_selector(&self, text: &str, moved: Option<&str>, select: String) -> Result<Discovery> {
        let source = find(&mut self.store.read().await?, text).await?;
        let home = source.url.ok_or_else(|| Error::invalid("a push source has no page to read"))?;
        let url = moved.map_or_else(|| Ok(home.clone()), checked_url)?;
        let allow_private = source.options.allow_private && url.host() == home.host();
        let kept = if url.origin() == home.origin() { source.options } else { Options::default() };
        let options = checked_options(Options { select: Some(select), allow_private, ..kept }, Kind::Page)?;
        Ok(self.inquire(&url, &options, Some(Kind::Page), Effort::All).await?.into())
    }

    async fn inquire(
        &self,
        url: &Url,
        options: &Options,
        kind: Option<Kind>,
        effort: Effort,
    ) -> Result<message::Discovery> {
        let settings = self.settings();
        let time = settings.timeout * 2 + settings.host_delay.saturating_mul(REQUESTS);
        let (access, read_as) = (access(url, options), read_as(Kind::Page, options));
        let inquiry = Inquiry { access, kind, read_as, effort, deadline: Time::now() + time };
        let asking = self.stage.queue.ask(&inquiry, time + Duration::from_secs(5));
        let answer = tokio::select! {
            answer = asking => answer.ok(),
            () = self.until_no_fetcher() => None,
        };
        answer.ok_or_else(|| {
            let cause = self.stage.queue.trouble().unwrap_or_else(|| "no fetcher has answered".into());
            Error::unavailable(format!(
                "{cause}; `shinchaku status` shows the workers, and `add --no-fetch` needs none"
            ))
        })
    }
}

fn nothing_found(home: &Url, found: message::Discovery) -> Error {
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
        None => (
            "not_a_feed",
            format!(
                "a feed, a sitemap or a list of articles for {url} was not found by these checks; if the page has a list, name its rows with --select"
            ),
        ),
    };
    Error::new(StatusCode::UNPROCESSABLE_ENTITY, reason, detail).with_tried(Discovery::from(found).tried)
}
