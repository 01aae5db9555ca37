//! What outside crawlers take, and hand back.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::Time;
use utoipa::{IntoParams, ToSchema};

/// The body of `POST /api/v1/leases`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LeaseQuota {
    /// 100 unless given, and at most 1,000.
    pub limit: Option<u32>,
}

/// A URL for an outside crawler to fetch.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Lease {
    /// Names the job when its response is handed back.
    pub lease: String,
    pub source: SourceId,
    /// The source's own, a child sitemap's or an older page's. It holds no credentials.
    pub url: String,
    /// To be sent as `If-None-Match`.
    pub etag: Option<String>,
    /// To be sent as `If-Modified-Since`.
    pub last_modified: Option<String>,
    /// When the job counts as lost.
    pub expires: Time,
}

/// The query of `POST /api/v1/leases/{lease}`: how the request went.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
pub struct Fetched {
    /// The status of the site's response; 200 unless given.
    pub status: Option<u16>,
    /// Where redirects led, so that relative links can be resolved.
    pub url: Option<String>,
    /// Why there is no response, such as `timeout` or `robots_disallowed`.
    pub reason: Option<Reason>,
    /// The same in words.
    pub message: Option<String>,
}

/// A source in Fastladder's JSON export.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FastladderFeed {
    pub id: SourceId,
    pub feedlink: String,
    pub link: String,
    pub title: String,
    pub description: String,
}
