//! The ways in which a site can be watched.

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::{self, Kind, Via};
use shinchaku_shared::time::Time;
use utoipa::ToSchema;

/// The body of `POST /api/v1/discover`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Discover {
    pub url: String,
    /// Looks for this kind only.
    pub kind: Option<Kind>,
    /// Reads the page with this selector, rather than finding its list.
    pub select: Option<String>,
    pub time_zone: Option<String>,
    /// Whether the URL's own host may be a private address.
    pub allow_private: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Discovery {
    /// Only what really parsed, best first.
    pub candidates: Vec<Candidate>,
    pub tried: Vec<Tried>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub kind: Kind,
    pub url: String,
    pub via: Via,
    pub title: Option<String>,
    pub items: u32,
    pub select: Option<String>,
    /// Its first items.
    pub preview: Vec<Preview>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Preview {
    pub title: Option<String>,
    pub link: Option<String>,
    pub published: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Tried {
    pub url: String,
    pub status: Option<u16>,
    pub content_type: Option<String>,
    pub bytes: Option<u64>,
    pub verdict: String,
}

/// The answer to `POST /api/v1/sources/{id}/repair`, which changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Repair {
    /// Best first. One is applied by a `PATCH` of its `url` (if `moved`), `kind` and `select`.
    pub proposals: Vec<Proposal>,
    pub tried: Vec<Tried>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Proposal {
    #[serde(flatten)]
    pub candidate: Candidate,
    /// How many of the previewed items are entries that the source has already.
    pub known: u32,
    /// Whether its URL is another than the source's.
    pub moved: bool,
}

impl From<message::Discovery> for Discovery {
    fn from(found: message::Discovery) -> Self {
        let preview = |row: message::Preview| Preview { title: row.title, link: row.link, published: row.published };
        let candidates = found.candidates.into_iter().map(|way| Candidate {
            kind: way.kind,
            url: way.url.into(),
            via: way.via,
            title: way.title,
            items: way.items,
            select: way.select,
            preview: way.preview.into_iter().map(preview).collect(),
        });
        let tried =
            found.tried.into_iter().map(|message::Tried { url, status, content_type, bytes, verdict, .. }| Tried {
                url,
                status,
                content_type,
                bytes,
                verdict,
            });
        Discovery { candidates: candidates.collect(), tried: tried.collect() }
    }
}
