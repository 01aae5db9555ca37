//! The ways in which a site can be watched.

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::{self, Kind, Via};
use shinchaku_shared::time::Time;
use utoipa::ToSchema;

use crate::Doubt;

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
    /// Whether a browser draws the site's pages.
    pub render: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Discovery {
    /// Only what really parsed, best first.
    pub candidates: Vec<Candidate>,
    pub tried: Vec<Tried>,
    /// The site's terms of use, if a page links to them.
    pub terms: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub kind: Kind,
    pub url: String,
    pub via: Via,
    pub title: Option<String>,
    pub items: u32,
    pub select: Option<String>,
    /// Whether only a browser sees its items.
    #[serde(default)]
    pub render: bool,
    /// Its first items.
    pub preview: Vec<Preview>,
    /// The page that it stands for.
    pub site: Option<String>,
    /// What speaks for it or against it.
    pub reason: Option<String>,
    pub doubt: Option<Doubt>,
}

/// Why a source is watched as it is.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Choice {
    pub reason: Option<String>,
    /// The site's terms of use, if a page links to them.
    pub terms: Option<String>,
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
    /// Best first. One is applied by a `PATCH` of its `url` (if `moved`), `kind`, `select` and `site`. One with a
    /// `doubt` is for a person to choose.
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
            render: way.render,
            preview: way.preview.into_iter().map(preview).collect(),
            site: way.site.map(String::from),
            reason: way.reason,
            doubt: way.doubt.map(|message::Doubt { reason, message }| Doubt { reason, message, since: Time::now() }),
        });
        let tried =
            found.tried.into_iter().map(|message::Tried { url, status, content_type, bytes, verdict, .. }| Tried {
                url,
                status,
                content_type,
                bytes,
                verdict,
            });
        Discovery { candidates: candidates.collect(), tried: tried.collect(), terms: found.terms.map(String::from) }
    }
}
