//! The URLs that a sitemap lists or has listed, and that are not among its source's entries or have gone from it.

use serde::{Deserialize, Serialize};
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

use crate::RobotsRecord;

shinchaku_shared::words! {
    #[derive(ToSchema)]
    pub enum SkipReason {
        /// robots.txt disallows it.
        Robots = "robots",
        /// It is on another host, port or scheme than its sitemap.
        Host = "host",
        /// None of the source's sitemaps lists it any longer.
        Removed = "removed",
    }
}

/// A URL that was left out, or has left a sitemap.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SkippedUrl {
    pub url: String,
    pub reason: SkipReason,
    /// The line of robots.txt that decided, such as `Disallow: /private/`.
    pub rule: Option<String>,
    /// Its number, from 1.
    pub line: Option<u32>,
    /// When a sitemap first listed it, and for `robots` and `host` it was first left out.
    pub first_seen: Time,
    /// When that was last so.
    pub last_seen: Time,
    /// The robots.txt that decided. It is given only when one URL is asked for.
    pub robots_file: Option<RobotsRecord>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
pub struct SkippedQuery {
    /// Only this URL.
    pub url: Option<String>,
    pub after: Option<String>,
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u32>,
}
