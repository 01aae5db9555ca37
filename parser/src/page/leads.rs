//! The addresses that a page names, where its site's news may be: feeds, frames, JSON and the newsroom.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

use dom_query::NodeRef;
use regex::Regex;
use shinchaku_shared::message::{Lead, LeadKind};
use shinchaku_shared::overlap::is_same_site;
use url::Url;

use super::outline::{Index, Outline};
use super::roles;
use super::rows::Row;
use super::topics::{self, Topic};
use crate::item;
use crate::news_words::names_news;

const FEED_TYPES: &[&str] =
    &["application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json"];
/// Types that feeds share with other things.
const GENERAL_TYPES: &[&str] = &["application/json", "application/xml", "text/xml"];
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "terms", "conditions of use", "legal notice", "利用規約", "利用条件", "ご利用について", "ご利用にあたって", "ご利用に当たって",
    "ご利用上の", "サイトポリシー", "nutzungsbedingungen", "conditions d", "mentions légales",
];
/// How many leads of one kind a page gives, feeds aside.
const MOST_OF_A_KIND: usize = 3;
const MOST_FEEDS: usize = 12;
/// A refresh after more seconds keeps a page up to date, and leads nowhere.
const LONGEST_REFRESH: f64 = 30.0;

/// A whole quoted address that names JSON, an API, or what a script fetches.
static DATA_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          ["'`] ( [^"'`\s<>{}]+ \.json (?:\?[^"'`\s{}]*)? ) ["'`]
        | (?: fetch \( | getJSON \( | \.get \( | url \s* : | ["']GET["'] \s* , ) \s* ["'`] ( [^"'`\s<>{}]*/[^"'`\s<>{}]* ) ["'`] \s* [,)}]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Each address once, in the order of the kinds. `rows` are those of the page's news, if it has any.
pub(super) fn all(page: &Outline<'_>, rows: &[Row]) -> Vec<Lead> {
    let links = || (0..page.elements.len()).filter_map(|index| Some((index, page[index].link.clone()?)));
    let labelled = |wanted: fn(&str, &Url) -> bool| {
        links().filter(move |(link, url)| wanted(&page.label(*link).to_lowercase(), url)).map(|(_, url)| url).collect()
    };
    let kinds: [(LeadKind, Vec<Url>); 6] = [
        (LeadKind::Refresh, refresh(page).into_iter().collect()),
        (LeadKind::Frame, frames(page)),
        (LeadKind::Json, data_addresses(page)),
        (LeadKind::Newsroom, newsrooms(page, rows)),
        (LeadKind::FeedLink, labelled(says_feed)),
        (LeadKind::Terms, labelled(|label, _| label.len() <= 60 && TERMS.iter().any(|words| label.contains(words)))),
    ];
    let mut known = HashSet::from([page.url.clone()]);
    let mut leads: Vec<Lead> =
        declared_feeds(page).filter(|feed| known.insert(feed.url.clone())).take(MOST_FEEDS).collect();
    for (kind, urls) in kinds {
        let bare = urls.into_iter().map(|mut url| {
            url.set_fragment(None);
            url
        });
        leads.extend(bare.filter(|url| known.insert(url.clone())).take(MOST_OF_A_KIND).map(|url| Lead {
            kind,
            url,
            title: None,
        }));
    }
    leads.sort_by_key(|lead| lead.kind);
    leads
}

fn declared_feeds<'a>(page: &'a Outline<'_>) -> impl Iterator<Item = Lead> + 'a {
    let feed = |node: &NodeRef<'_>| {
        let href = node.attr("href")?;
        let href = href.trim().strip_prefix("feed://").map_or(href.to_string(), |rest| format!("//{rest}"));
        let title = node.attr("title").and_then(|title| item::line(&title));
        Some(Lead { kind: LeadKind::Feed, url: page.resolver.resolve(&href)?, title })
    };
    let links = page.document.select("link[href], a[href][type]");
    links.nodes().iter().filter(|node| declares_feed(node)).filter_map(feed).collect::<Vec<_>>().into_iter()
}

fn declares_feed(node: &NodeRef<'_>) -> bool {
    let lower = |name| node.attr(name).unwrap_or_default().to_ascii_lowercase();
    let (rel, media_type, href) = (lower("rel"), lower("type"), lower("href"));
    let media_type = media_type.split(';').next().unwrap_or_default().trim();
    let is = |relation| rel.split_ascii_whitespace().any(|word| word == relation);
    let says_feed = ["feed", "rss", "atom"].iter().any(|word| href.contains(word) || lower("title").contains(word));
    is("feed")
        || (FEED_TYPES.contains(&media_type) && (is("alternate") || rel.is_empty()))
        || (GENERAL_TYPES.contains(&media_type) && is("alternate") && says_feed && !href.contains("/wp-json/"))
}

fn says_feed(label: &str, url: &Url) -> bool {
    let is_feed_word = |word: &str| matches!(word, "rss" | "atom" | "feed" | "rdf");
    let has_word = |text: &str| text.split(|c: char| !c.is_ascii_alphabetic()).any(is_feed_word);
    let file = url.path().trim_end_matches('/').rsplit(['/', '.']).next().unwrap_or_default();
    (label.len() <= 40 && has_word(label)) || is_feed_word(file) || (file == "xml" && has_word(url.path()))
}

fn refresh(page: &Outline<'_>) -> Option<Url> {
    let metas = page.document.select("meta[http-equiv='refresh' i]:not(noscript *)");
    let content = metas.attr("content")?;
    let (seconds, target) = content.split_once([';', ','])?;
    let target = target.trim();
    let target = target
        .split_once('=')
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("url"))
        .map_or(target, |(_, url)| url);
    page.resolver
        .resolve(target.trim().trim_matches(['\'', '"']))
        .filter(|_| seconds.trim().parse().is_ok_and(|it: f64| it <= LONGEST_REFRESH))
}

/// The site's own frames and those that are named for news, the latter first.
fn frames(page: &Outline<'_>) -> Vec<Url> {
    let frame = |node: &NodeRef<'_>| {
        let url = page.resolver.resolve(&node.attr("src")?)?;
        let is_news =
            names_news(url.path()) || node.attr("title").is_some_and(|title| topics::of_text(&title) == Topic::News);
        (is_news || is_same_site(&url, page.url)).then_some((Reverse(is_news), url))
    };
    let mut frames: Vec<_> = page.document.select("iframe[src], frame[src]").nodes().iter().filter_map(frame).collect();
    frames.sort_by_key(|(order, _)| *order);
    frames.into_iter().map(|(_, url)| url).collect()
}

/// What the page's own scripts and `data-` attributes name, those with a word for news first.
fn data_addresses(page: &Outline<'_>) -> Vec<Url> {
    let is_data = |value: &str| value.contains(".json") || value.contains("/api/") || value.contains("/wp-json/");
    let attributes = page.elements.iter().flat_map(|element| element.node.attrs());
    let mut written: Vec<String> = (attributes.filter(|attribute| attribute.name.local.starts_with("data-")))
        .map(|attribute| attribute.value.to_string())
        .filter(|value| is_data(value) && !value.contains([' ', '{', '"']))
        .collect();
    for script in page.document.select("script:not([src])").nodes() {
        let text = script.text();
        let named = DATA_ADDRESS.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
        written.extend(named.map(|address| address.as_str().replace("\\/", "/")));
    }
    let is_plausible =
        |url: &Url| (is_same_site(url, page.url) || names_news(url.path())) && !url.path().contains("manifest");
    let mut urls: Vec<Url> =
        written.iter().filter_map(|address| page.resolver.resolve(address)).filter(is_plausible).collect();
    urls.sort_by_key(|url| !names_news(url.path()));
    urls
}

/// The links to the site's news, likeliest first. A page that is itself a newsroom names none.
fn newsrooms(page: &Outline<'_>, rows: &[Row]) -> Vec<Url> {
    let heading = (0..page.elements.len()).find(|index| page[*index].is(&["h1"]));
    let is_newsroom = heading.is_some_and(|heading| topics::of_text(page.text_of(heading)) == Topic::News);
    if !roles::is_front_page(page.url) && (is_newsroom || !rows.is_empty()) {
        return Vec::new();
    }
    let (topics, in_rows) =
        (topics::of_elements(page), rows.iter().flat_map(|row| page.subtree(row.element)).collect::<HashSet<_>>());
    let likelihood = |link: Index| {
        let url = page[link].link.as_ref().filter(|url| is_same_site(url, page.url) && !in_rows.contains(&link))?;
        let label = page.label(link).to_lowercase();
        let says_news = super::title::width(&label) <= 30 && topics::of_text(&label) == Topic::News;
        let says_all = ["一覧", "もっと", "all", "more", "archive"].iter().any(|word| label.contains(word))
            && topics[link] == Topic::News;
        let folder = url.path().rsplit_once("/index.").map_or(url.path(), |(folder, _)| folder);
        let holds_rows = folder.len() > 1
            && rows.iter().any(|row| row.link.as_ref().is_some_and(|it| it.path().starts_with(folder)));
        let signs = [says_news, says_all, holds_rows, names_news(url.path())];
        (says_news || says_all).then(|| (Reverse(signs.iter().filter(|sign| **sign).count()), url.clone()))
    };
    let mut links: Vec<_> = (0..page.elements.len()).filter_map(likelihood).collect();
    links.sort_by_key(|(order, _)| *order);
    links.into_iter().map(|(_, url)| url).collect()
}
