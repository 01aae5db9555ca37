//! Requests for commands that store nothing.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shinchaku_shared::address::bare;
use shinchaku_shared::message::{Access, Discovery, Inquiry, ReadAs};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use url::Url;

use crate::cache::Cache;
use crate::discovery::discover;
use crate::render::{Goal, Renderer};
use crate::warc::Archive;
use crate::web::{Answer, Visit, Web};

/// The longest `Retry-After` that is waited out while a site is archived, and how often for one URL.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const MOST_WAITS: usize = 3;

/// Fetches as a poll would, within the address guard, robots.txt and the host's pause, and with no cache.
pub struct Probe {
    web: Web,
    renderer: Renderer,
    never: Shutdown,
}

/// A 2xx response.
#[derive(Debug)]
pub struct Fetched {
    /// After redirects, and without credentials.
    pub url: Url,
    pub content_type: Option<String>,
    /// Decompressed.
    pub body: Vec<u8>,
    pub warnings: Vec<String>,
}

/// How a URL came to be in an archive.
#[derive(Debug)]
pub enum Archived {
    Now,
    /// An earlier run fetched it, so it was not asked for.
    Before,
    /// The site's final answer is no page, but a 404 or the like.
    Refusal(Failure),
}

impl Probe {
    /// Requests share robots.txt files and pauses for as long as they share a probe.
    pub fn new(settings: impl Into<Arc<Settings>>) -> Probe {
        let web = Web::new(settings.into(), Cache::nowhere());
        Probe { renderer: Renderer::new(&web.settings), web, never: Shutdown::new() }
    }

    /// A probe that writes the requests of an [`Access`] with `archive` to this WARC file, after what it holds already.
    pub async fn with_archive(settings: Arc<Settings>, file: &Path) -> Result<Probe, Failure> {
        let mut probe = Probe::new(settings.clone());
        probe.web.archive = Archive::in_file(file, &settings);
        probe.web.archive.resume().await?;
        Ok(probe)
    }

    /// Fetches a URL into the archive, unless that holds it. After an error, another try may do better.
    pub async fn archive(&self, url: &Url, access: &Access) -> Result<Archived, Failure> {
        let url = bare(url.clone());
        let is_archived = async || self.web.archive.has_page(&url, self.web.settings.max_redirects.into()).await;
        if is_archived().await {
            return Ok(Archived::Before);
        }
        let mut waits = 0;
        loop {
            let mut visit = self.visit(access);
            let Err(failure) = self.web.get(&mut visit, &url).await.map(drop).map_err(Failure::from) else {
                return Ok(Archived::Now);
            };
            match visit.fetch.retry_after {
                _ if is_archived().await => return Ok(Archived::Refusal(failure)),
                Some((_, wait)) if wait <= LONGEST_WAIT && waits < MOST_WAITS => tokio::time::sleep(wait).await,
                Some(_) => return Err(Failure { reason: Reason::RateLimited, ..failure }),
                None => return Err(failure),
            }
            waits += 1;
        }
    }

    fn visit<'a>(&'a self, access: &'a Access) -> Visit<'a> {
        Visit::new(access, Time::now() + Duration::from_hours(1), &self.never)
    }

    /// Gets a document.
    pub async fn get(&self, url: &Url, access: &Access) -> Result<Fetched, Failure> {
        let mut visit = self.visit(access);
        let answer = self.web.get(&mut visit, url).await?;
        self.fetched(visit, answer).await
    }

    /// Gets a page as a browser draws it: until the list that `list` describes is there, or else as an article.
    pub async fn render(&self, url: &Url, access: &Access, list: Option<&ReadAs>) -> Result<Fetched, Failure> {
        let mut visit = self.visit(access);
        let answer = self.renderer.get(&self.web, &mut visit, url, list.map_or(Goal::Article, Goal::List)).await?;
        self.fetched(visit, answer).await
    }

    async fn fetched(&self, visit: Visit<'_>, answer: Answer) -> Result<Fetched, Failure> {
        let body = self.web.open(answer.response.body, <[u8]>::to_vec).await?;
        let (content_type, warnings) = (visit.fetch.content_type, visit.fetch.warnings);
        Ok(Fetched { url: answer.url, content_type, body, warnings })
    }

    /// The robots.txt that governs a URL; `None` when the site has none. A 5xx fails as `robots_unreachable`.
    pub async fn robots(&self, url: &Url, access: &Access) -> Result<Option<Vec<u8>>, Failure> {
        let robots = self.web.robots(&mut self.visit(access), &bare(url.clone())).await?;
        robots.check_reached()?;
        Ok(robots.text().map(|text| text.as_bytes().to_vec()))
    }

    /// The ways to watch a site, and everything that was tried.
    pub async fn discover(&self, inquiry: &Inquiry) -> Discovery {
        discover(&self.web, &self.renderer, inquiry, &self.never).await
    }
}
