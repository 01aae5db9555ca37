//! What a link, or a part of a page, is for.

use url::{Position, Url};

use super::outline::{Element, Index, Outline};
use crate::news_words::names_news;

#[rustfmt::skip]
const NAVIGATION_WORDS: &[&str] = &[
    "nav", "navi", "navbar", "navigation", "gnav", "gnavi", "lnav", "menu", "submenu", "megamenu", "dropdown", "breadcrumb",
    "breadcrumbs", "pager", "pagination", "paging", "pagenavi", "tagcloud", "cloud", "share", "social", "sns", "blogroll",
    "cookie", "sitemap",
];
#[rustfmt::skip]
const MARGIN_WORDS: &[&str] = &[
    "sidebar", "side", "aside", "secondary", "footer", "foot", "related", "popular", "ranking", "recommend", "recommended",
    "trending", "comments", "comment", "recentcomments", "banner", "bnr", "ad", "ads", "sponsored", "slider", "carousel", "ticker",
];
#[rustfmt::skip]
const INDEX_SEGMENTS: &[&str] = &["tag", "tags", "category", "categories", "cat", "author", "authors", "label", "user", "page"];

/// How much the links within an element count: less than 1 in navigation and margins, more in the main part.
pub(super) fn weight(page: &Outline<'_>, element: &Element<'_>) -> f64 {
    let role = element.attribute("role").unwrap_or_default();
    // A wrapper of most of the page is often named for the layout, as in `content-sidebar-wrap`.
    let is_part =
        (element.words.len() == 1 || element.text.len() * 3 < page.text.len() * 2) && !element.is(&["html", "body"]);
    let in_article = || {
        element
            .parent
            .is_some_and(|it| page.upwards(it).any(|outer| page[outer].is(&["article", "li", "main", "section"])))
    };
    if element.is(&["nav"]) || role == "navigation" || (is_part && element.is_called(NAVIGATION_WORDS)) {
        0.1
    } else if element.is(&["footer"])
        || role == "contentinfo"
        || (element.is(&["header"]) && !in_article() && has_many_links(page, element))
    {
        0.15
    } else if element.is(&["aside"]) || role == "complementary" || (is_part && element.is_called(MARGIN_WORDS)) {
        0.25
    } else if element.is(&["main"]) || role == "main" || element.is_called(&["main"]) {
        1.2
    } else {
        1.0
    }
}

fn has_many_links(page: &Outline<'_>, element: &Element<'_>) -> bool {
    let inner = page.elements[..element.end].iter().rev().take_while(|inner| inner.node.id != element.node.id);
    inner.filter(|inner| inner.is(&["li", "nav"])).nth(2).is_some()
}

/// Whether a link leads to a tag, a category, an author, a month or another page of the list.
pub(super) fn is_index_link(page: &Outline<'_>, anchor: Index) -> bool {
    let Some(link) = &page[anchor].link else { return false };
    let rel = page[anchor].attribute("rel").unwrap_or_default();
    let last_segments: Vec<&str> = link.path().trim_end_matches('/').rsplit('/').take(2).collect();
    let only_parameter = link.query().filter(|query| !query.contains('&')).and_then(|query| query.split('=').next());
    let is_month = match last_segments[..] {
        [month, year] => {
            month.len() <= 2 && year.len() == 4 && year.parse::<u16>().is_ok() && page.text_of(anchor).contains(year)
        }
        _ => false,
    };
    // Some sites keep their articles under such a path, but then the link says more than a name.
    let is_name = super::title::width(page.text_of(anchor)) < 28;
    rel.split_ascii_whitespace().any(|rel| ["tag", "category", "author", "next", "prev"].contains(&rel))
        || is_name
            && (is_month
                || last_segments.iter().any(|segment| INDEX_SEGMENTS.contains(segment))
                || only_parameter.is_some_and(|name| INDEX_SEGMENTS.contains(&name))
                || (!page[anchor].text.is_empty() && page[anchor].is_called(&["cat", "category", "tag", "author"])))
}

/// Whether a link leads to the page that it is on.
pub(super) fn is_to_itself(page: &Outline<'_>, anchor: Index) -> bool {
    page[anchor].link.as_ref().is_some_and(|link| link[..Position::AfterQuery] == page.url[..Position::AfterQuery])
}

/// Whether microformats mark a link as its post's own address.
pub(super) fn is_permalink(page: &Outline<'_>, anchor: Index) -> bool {
    let owner = || {
        page.upwards(anchor)
            .find(|outer| ["h-entry", "h-card", "h-cite"].iter().any(|it| page[*outer].node.has_class(it)))
    };
    page[anchor].node.has_class("u-url") && owner().is_none_or(|owner| page[owner].node.has_class("h-entry"))
}

/// Whether an address is a site's front page, or that of one of its languages.
pub(super) fn is_front_page(url: &Url) -> bool {
    let is_plain = |segment: &str| {
        let name = segment.split('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_language = name.split(['-', '_']).all(|code| code.len() == 2 && code.chars().all(char::is_alphabetic));
        ["", "index", "default", "home", "top"].contains(&name.as_str())
            || (is_language && !["ir", "pr"].contains(&name.as_str()))
    };
    url.query().is_none() && url.path().split('/').all(is_plain)
}

/// Whether an address ends in a word for news, as `/company/press/` does and an article below it does not.
pub fn is_news_section(url: &Url) -> bool {
    let last = url.path().rsplit('/').find(|segment| !segment.is_empty() && !segment.starts_with("index."));
    last.is_some_and(|name| name.matches('-').count() <= 1 && !name.contains(char::is_numeric) && names_news(name))
}
