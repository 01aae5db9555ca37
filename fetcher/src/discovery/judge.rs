//! How good each way to watch a site is, and why.

use std::time::Duration;

use shinchaku_parser::page::is_news_section;
use shinchaku_shared::message::{Candidate, Doubt, DoubtReason, Kind, LeadKind, Preview, Via};
use shinchaku_shared::overlap::{DATE_TOLERANCE, is_same_site};
use shinchaku_shared::time::Time;
use url::Url;

use super::places;
use super::reading::Found;

/// With no list to compare it with, a feed or a sitemap that has had nothing for this long may have been abandoned.
const STALE: Duration = Duration::from_hours(2 * 365 * 24);

/// Best first. Within a rank, ways stay in the order in which they were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The address itself, or a feed that nothing speaks against.
    Best,
    /// The list of news that the site shows. It beats a sitemap, which has no headlines and lists every page.
    ShownList,
    Sitemap,
    OtherList,
    /// A feed or a sitemap that may not be the news.
    Doubtful,
    DoubtfulList,
    /// A feed or a sitemap without the newest rows that the site shows.
    Behind,
    Empty,
    Comments,
}

#[derive(Clone)]
pub(super) struct Way {
    pub rank: Rank,
    pub candidate: Candidate,
    /// Its newest rows, newest first.
    pub newest: Vec<Preview>,
}

fn way(rank: Rank, found: Found, site: Option<Url>, reason: impl Into<String>) -> Way {
    Way { rank, candidate: Candidate { site, reason: Some(reason.into()), ..found.candidate }, newest: found.newest }
}

fn latest(rows: &[Preview]) -> Option<Time> {
    rows.first().and_then(|row| row.published)
}

/// The feed, sitemap or JSON at the address that a person gave. Which page it stands for is left to an audit.
pub(super) fn given(found: Found) -> Way {
    let reason = match found.candidate.kind {
        Kind::Json => "the address is a list in JSON".to_owned(),
        kind => format!("the address is a {kind}"),
    };
    way(if found.candidate.doubt.is_none() { Rank::Best } else { Rank::DoubtfulList }, found, None, reason)
}

/// Whether a list that a lead of this kind led to shows the site's news better than the one found before.
pub(super) fn is_better_list(found: &Found, by: Option<LeadKind>, before: Option<&Way>) -> bool {
    let Some(before) = before else { return found.candidate.doubt.is_none() };
    let is_continuation = by.is_some_and(LeadKind::is_successor) && latest(&found.newest) >= latest(&before.newest);
    found.candidate.doubt.is_none()
        && found.candidate.items > 0
        && (is_continuation || found.held == before.newest.len())
}

pub(super) fn list(found: Found, by: Option<LeadKind>, site: &Url, is_shown: bool) -> Way {
    let rank = match found.candidate.doubt {
        Some(_) => Rank::DoubtfulList,
        None if is_shown => Rank::ShownList,
        None => Rank::OtherList,
    };
    let reason = match by {
        _ if found.candidate.render && rank != Rank::DoubtfulList => "a browser draws it as the page's list of news",
        _ if found.is_drawn_from => "the page's script draws its list from it, so polls need no browser",
        _ if found.candidate.items == 0 => "the page's list is empty for now",
        _ if rank == Rank::DoubtfulList => "it is the likeliest list on the page",
        Some(LeadKind::Newsroom) => "the page links to it as the site's news",
        Some(LeadKind::Refresh) => "the page sends its visitors there",
        Some(LeadKind::Frame) => "the page shows it in a frame",
        Some(LeadKind::Json) => "the page fills its list from it",
        Some(LeadKind::Moved) => "the page says that its news has moved there",
        Some(LeadKind::NewerYear) => "it is the list for the latest year",
        Some(LeadKind::LaterPage) => "the list has its oldest rows first, and this is its last page",
        _ if found.candidate.kind == Kind::Json => "the page embeds its list as JSON",
        _ => "it is the page's list of news",
    };
    way(rank, found, Some(site.clone()), reason)
}

/// `site` is the page that the search began with or went on to, and `shown` its list of news.
pub(super) fn feed_or_sitemap(
    mut found: Found,
    link_title: Option<&str>,
    site: Option<&Url>,
    shown: Option<&Way>,
) -> Way {
    let Candidate { kind, url, title, .. } = &found.candidate;
    let (kind, good) = (*kind, if *kind == Kind::Feed { Rank::Best } else { Rank::Sitemap });
    let wanted = shown.map_or(&[][..], |shown| &shown.newest);
    let (rank, reason) = match site {
        _ if kind == Kind::Feed && places::is_comments(url, link_title.into_iter().chain(title.as_deref())) => {
            (Rank::Comments, "it holds comments, not articles".to_owned())
        }
        _ if !found.has_items => (Rank::Empty, "it is empty".to_owned()),
        Some(site) if !wanted.is_empty() => match found.held {
            held if held >= wanted.len().min(found.candidate.items as usize) => {
                (good, format!("it holds the newest rows of {site}"))
            }
            _ if found.is_index => (Rank::OtherList, "it is an index of the site's sitemaps".to_owned()),
            _ if is_own_but_unlike(&found, site, wanted) => {
                (good, format!("{site} names it as its feed, and it is up to date"))
            }
            _ => (Rank::Behind, format!("it lacks the newest rows of {site}")),
        },
        _ => match site.and_then(|site| weakness(&found, site)) {
            Some(weakness) => (Rank::Doubtful, weakness),
            None => (good, format!("it is the site's {kind}, and no list of news was found to compare it with")),
        },
    };
    let doubt = match rank {
        Rank::Behind => Some(DoubtReason::Behind),
        Rank::Doubtful | Rank::Comments => Some(DoubtReason::WeakEvidence),
        _ => None,
    };
    let message = format!("the {kind} may not have the site's news: {reason}");
    found.candidate.doubt = doubt.map(|reason| Doubt { reason, message });
    way(rank, found, site.cloned(), reason)
}

/// Whether the page declares the feed, which is as recent as the page but links to another host, as a feed service's
/// does. Its links then cannot show whether it has the page's rows.
fn is_own_but_unlike(found: &Found, site: &Url, shown: &[Preview]) -> bool {
    let Candidate { via, url, preview, .. } = &found.candidate;
    let is_elsewhere = |row: &Preview| {
        row.link.as_ref().and_then(|link| link.parse().ok()).is_some_and(|link| !is_same_site(&link, site))
    };
    matches!(via, Via::Link | Via::LinkHeader)
        && (places::is_within(url, site) || !url.path().trim_matches('/').contains('/'))
        && preview.iter().all(is_elsewhere)
        && latest(&found.newest).map(|time| time + DATE_TOLERANCE) >= latest(shown)
}

/// What speaks against a feed or a sitemap, when the page has no rows to compare it with.
fn weakness(found: &Found, site: &Url) -> Option<String> {
    let Candidate { url, preview, .. } = &found.candidate;
    let links = preview.iter().filter_map(|row| row.link.as_ref()?.parse::<Url>().ok());
    let is_about_news =
        || links.chain([url.clone()]).any(|link| places::is_within(&link, site) && link.path() != site.path());
    match latest(&found.newest) {
        Some(latest) if Time::now().since(latest) > STALE => {
            Some(format!("it has had nothing new since {}", latest.plain()))
        }
        _ if found.candidate.kind == Kind::Feed && is_news_section(site) && !is_about_news() => {
            Some(format!("nothing in it is under {site}, and that page has no rows to compare it with"))
        }
        _ => None,
    }
}

/// A robots.txt as the index of the sitemaps that it names, of which `best` has been read.
pub(super) fn all_sitemaps(best: &Way, robots: Url, named: &[Url]) -> Way {
    let preview =
        named.iter().map(|url| Preview { title: None, link: Some(url.to_string()), published: None }).collect();
    let (items, reason) =
        (u32::try_from(named.len()).unwrap_or(u32::MAX), "it names the site's sitemaps, which are all read");
    let candidate = Candidate { url: robots, items, preview, reason: Some(reason.into()), ..best.candidate.clone() };
    Way { candidate, ..best.clone() }
}
