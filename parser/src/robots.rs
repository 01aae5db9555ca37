//! robots.txt, as in RFC 9309.

use std::time::Duration;

use url::Url;

/// The rules of one robots.txt for one crawler.
#[derive(Debug, Default)]
pub struct Rules;

/// Whether a URL may be fetched, and by which line.
#[derive(Debug, PartialEq)]
pub struct Answer<'a> {
    pub allowed: bool,
    /// Such as `Disallow: /private/`; `None` when no rule matches.
    pub rule: Option<&'a str>,
    /// From 1.
    pub line: Option<u32>,
}

impl Rules {
    pub fn parse(_bytes: &[u8], _agent: &str) -> Rules {
        todo!()
    }

    pub fn check(&self, _url: &Url) -> Answer<'_> {
        todo!()
    }

    pub fn crawl_delay(&self) -> Option<Duration> {
        todo!()
    }

    /// The `Sitemap` lines, as written.
    pub fn sitemaps(&self) -> &[String] {
        todo!()
    }
}
