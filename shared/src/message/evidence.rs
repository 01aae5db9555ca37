//! What a document shows about whether it is the right one to watch.

use serde::{Deserialize, Serialize};
use url::Url;

crate::words! {
    /// Why a source may not show what its site publishes.
    #[derive(utoipa::ToSchema)]
    pub enum DoubtReason {
        /// Little shows that what is watched is the site's news.
        WeakEvidence = "weak_evidence",
        /// The site shows news that the source lacks.
        Behind = "behind",
        /// The site says that its news is elsewhere now, and that could not be followed.
        Moved = "moved",
        /// An index lists a sitemap that is not read.
        UnreadSitemap = "unread_sitemap",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub reason: DoubtReason,
    /// What is wrong, and what to look at.
    pub message: String,
}

impl Doubt {
    pub fn weak(message: impl Into<String>) -> Doubt {
        Doubt { reason: DoubtReason::WeakEvidence, message: message.into() }
    }
}

/// An address that a document names, and where its site's news may be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    pub kind: LeadKind,
    pub url: Url,
    /// What the link calls it.
    pub title: Option<String>,
}

impl Lead {
    pub fn to_site(url: Url) -> Lead {
        Lead { kind: LeadKind::Site, url, title: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LeadKind {
    /// A notice of a move.
    Moved,
    /// The same page for a later year.
    NewerYear,
    /// A later page of a list that has its oldest rows first.
    LaterPage,
    /// A `meta` refresh.
    Refresh,
    Frame,
    /// JSON that a script or an attribute names.
    Json,
    /// A link to the site's news.
    Newsroom,
    /// A feed that the page declares for autodiscovery.
    Feed,
    /// An ordinary link that says "RSS" or the like.
    FeedLink,
    /// The page that a feed says it stands for.
    Site,
    /// The site's terms of use.
    Terms,
}

impl LeadKind {
    /// Whether it says that the document goes on at another address.
    pub fn is_successor(self) -> bool {
        self <= LeadKind::LaterPage
    }

    /// Whether a browser shows what it leads to as part of the page, or in its place.
    pub fn is_part_of_page(self) -> bool {
        matches!(self, LeadKind::Refresh | LeadKind::Frame | LeadKind::Json)
    }
}
