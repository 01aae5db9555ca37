//! Discovery: the updater asks a fetcher how a site can be watched.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Access, Doubt, Item, Kind, ReadAs};
use crate::outcome::Failure;
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    /// Its `home` is the URL to start from.
    pub access: Access,
    /// Look for this kind only.
    pub kind: Option<Kind>,
    /// Selectors and zone with which to read; its `kind` plays no part.
    pub read_as: ReadAs,
    pub effort: Effort,
    /// The fetcher answers by this time, with what it has.
    pub deadline: Time,
}

/// An inquiry with [`Access::render`], which has a queue of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenderInquiry(pub Inquiry);

impl From<RenderInquiry> for Inquiry {
    fn from(inquiry: RenderInquiry) -> Inquiry {
        inquiry.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// Stop at the first good way.
    First,
    /// Try every way.
    All,
    /// Try every way, and offer a page's other plausible lists too, after its best.
    Alternatives,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Discovery {
    /// Only what really parsed, best first.
    pub candidates: Vec<Candidate>,
    /// Every URL that was requested or refused, in order. The first is the URL itself.
    pub tried: Vec<Tried>,
    /// The site's terms of use, if a page links to them.
    #[serde(with = "crate::codec::since_v2")]
    pub terms: Option<Url>,
}

crate::words! {
    /// How a candidate was found.
    #[derive(utoipa::ToSchema)]
    pub enum Via {
        Url = "url",
        Link = "link",
        LinkHeader = "link_header",
        Path = "path",
        Robots = "robots",
        List = "list",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub kind: Kind,
    /// Holds no credentials.
    pub url: Url,
    pub via: Via,
    pub title: Option<String>,
    /// How many items it has; for a sitemap index, how many children.
    pub items: u32,
    pub select: Option<String>,
    /// Its first 50 items.
    pub preview: Vec<Preview>,
    /// The page that it stands for.
    #[serde(with = "crate::codec::since_v2")]
    pub site: Option<Url>,
    /// What speaks for it or against it, in a few words.
    #[serde(with = "crate::codec::since_v2")]
    pub reason: Option<String>,
    #[serde(with = "crate::codec::since_v2")]
    pub doubt: Option<Doubt>,
    /// Whether only a browser sees its items.
    #[serde(with = "crate::codec::since_v2")]
    pub render: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub title: Option<String>,
    pub link: Option<String>,
    pub published: Option<Time>,
}

impl From<&Item> for Preview {
    fn from(item: &Item) -> Self {
        Preview { title: item.title.clone(), link: item.link.clone(), published: item.published.or(item.updated) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tried {
    /// Holds no credentials.
    pub url: String,
    pub status: Option<u16>,
    pub content_type: Option<String>,
    pub bytes: Option<u64>,
    /// A few words on what it turned out to be.
    pub verdict: String,
    /// Set when it could not be fetched, or did not answer 2xx.
    pub failure: Option<Failure>,
}
