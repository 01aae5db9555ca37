//! Requests for commands that store nothing.

use std::sync::Arc;

use shinchaku_shared::message::{Access, Discovery, Inquiry};
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use url::Url;

use crate::cache::Cache;
use crate::discovery::discover;
use crate::web::{Visit, Web, bare};

/// Fetches as a poll would, within the address guard, robots.txt and the host's pause, and with no cache.
pub struct Probe {
    web: Web,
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
}

impl Probe {
    /// Requests share robots.txt files and pauses for as long as they share a probe.
    pub fn new(settings: impl Into<Arc<Settings>>) -> Probe {
        Probe { web: Web::new(settings.into(), Cache::nowhere()), never: Shutdown::new() }
    }

    fn visit<'a>(&'a self, access: &'a Access) -> Visit<'a> {
        Visit::new(access, Time::now() + std::time::Duration::from_hours(1), &self.never)
    }

    /// Gets a document.
    pub async fn get(&self, url: &Url, access: &Access) -> Result<Fetched, Failure> {
        let mut visit = self.visit(access);
        let answer = self.web.get(&mut visit, url).await?;
        let body = self.web.open(answer.response.body, <[u8]>::to_vec).await?;
        Ok(Fetched { url: answer.url, content_type: visit.fetch.content_type, body })
    }

    /// The robots.txt that governs a URL; `None` when the site has none. A 5xx fails as `robots_unreachable`.
    pub async fn robots(&self, url: &Url, access: &Access) -> Result<Option<Vec<u8>>, Failure> {
        let robots = self.web.robots(&mut self.visit(access), &bare(url.clone())).await?;
        robots.check_reached()?;
        Ok(robots.text().map(|text| text.as_bytes().to_vec()))
    }

    /// The ways to watch a site, and everything that was tried.
    pub async fn discover(&self, inquiry: &Inquiry) -> Discovery {
        discover(&self.web, inquiry, &self.never).await
    }
}
