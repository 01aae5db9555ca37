//! When an article was published: what the page declares, else what it shows near the headline, else its URL.

use std::sync::LazyLock;

use dom_query::{Document, NodeId, NodeRef};
use jiff::tz::TimeZone;
use regex::Regex;
use shinchaku_shared::time::Time;
use url::Url;

use super::metadata::Metadata;
use super::name_words;
use crate::date;

/// The names of `<meta>` that hold the date of publication, the surest first.
const PUBLISHED_TAGS: &str = "article:published_time og:article:published_time og:published_time datepublished \
    article:published article.published published_time pubdate og:pubdate publishdate publish_date publish-date \
    publication_date parsely-pub-date sailthru.date citation_publication_date citation_date dc.date.issued \
    dcterms.issued dc.date.created dcterms.created datecreated dc.date dcterms.date date";
const MODIFIED_TAGS: &str = "article:modified_time og:updated_time datemodified dcterms.modified dc.date.modified";
/// Elements whose dates are those of other articles, or of comments.
const ELSEWHERE: [&str; 7] = ["comments", "comment", "related", "sidebar", "widget", "ranking", "calendar"];
const DATE_WORDS: [&str; 9] = ["date", "time", "published", "posted", "meta", "byline", "datum", "pubdate", "day"];
/// A date in a longer run of text than this, in bytes, is mentioned by the article rather than the article's own.
const LONGEST_DATELINE: usize = 120;
/// How far from the headline a date is certainly the article's, in bytes of text.
const NEAR: usize = 1500;

static IN_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[/_-]((?:19|20)[0-9]{2})[/_-]?(0[1-9]|1[0-2])[/_-]?([0-3][0-9])(?:[^0-9]|$)")
        .expect("the pattern is valid")
});

pub(super) fn find(
    document: &Document,
    metadata: &Metadata,
    headline: Option<NodeRef<'_>>,
    url: Option<&Url>,
    zone: &TimeZone,
) -> Option<Time> {
    declared(metadata, "datePublished", PUBLISHED_TAGS, zone).or_else(|| {
        let shown = shown(document, headline.map(|node| node.id), zone);
        (shown.filter(|(distance, _)| *distance < NEAR).map(|(_, time)| time))
            .or_else(|| in_url(url?, zone))
            .or(shown.map(|(_, time)| time))
    })
}

pub(super) fn modified(metadata: &Metadata, zone: &TimeZone) -> Option<Time> {
    declared(metadata, "dateModified", MODIFIED_TAGS, zone)
}

fn declared(metadata: &Metadata, key: &str, tags: &str, zone: &TimeZone) -> Option<Time> {
    let values = metadata.linked(key).into_iter().chain(tags.split_whitespace().filter_map(|name| metadata.tag(name)));
    // A publisher's unset date is often the start of Unix time.
    values.filter_map(|value| within(&value, zone)).find(|time| time.0.abs() > 86_400_000)
}

/// The first date in `text`.
pub(super) fn within(text: &str, zone: &TimeZone) -> Option<Time> {
    let found = || date::find(text).into_iter().find_map(|range| date::parse(&text[range], zone));
    date::parse(text, zone).or_else(found)
}

pub(super) fn in_url(url: &Url, zone: &TimeZone) -> Option<Time> {
    let (_, [year, month, day]) = IN_PATH.captures(url.path())?.extract();
    date::parse(&format!("{year}-{month}-{day}"), zone)
}

/// The visible date that is likeliest to be the article's, and how far it is from the headline once weighted.
fn shown(document: &Document, headline: Option<NodeId>, zone: &TimeZone) -> Option<(usize, Time)> {
    let mut walk = Walk { headline, ..Walk::default() };
    walk.visit(document.body()?, false);
    let mut datelines: Vec<(usize, String)> = (walk.datelines.into_iter())
        .map(|Dateline { at, text, is_marked, is_declared }| {
            // What stands above a headline is more often the site's: today's date, or another article's.
            let distance = if at < walk.headline_at { 4 * (walk.headline_at - at) } else { at - walk.headline_at };
            let weighted = if is_marked { distance / 2 } else { 2 * distance + 100 };
            (if is_declared { distance.min(NEAR) / 20 } else { weighted }, text)
        })
        .collect();
    datelines.sort_by_key(|(distance, _)| *distance);
    datelines.iter().take(500).find_map(|(distance, text)| {
        Some((*distance, date::find(text).into_iter().find_map(|range| date::parse(&text[range], zone))?))
    })
}

/// A short text with a digit in it.
struct Dateline {
    at: usize,
    text: String,
    /// Whether its element is named as a date or a byline.
    is_marked: bool,
    /// Whether its element says that it is the date of publication.
    is_declared: bool,
}

#[derive(Default)]
struct Walk {
    headline: Option<NodeId>,
    headline_at: usize,
    /// The bytes of text so far.
    at: usize,
    datelines: Vec<Dateline>,
}

impl Walk {
    /// Returns the text of `node` if it is short, so that a date which is split over several elements is found too.
    fn visit(&mut self, node: NodeRef<'_>, within_marked: bool) -> Option<String> {
        if node.is_text() {
            let text = crate::html::collapse(&node.text());
            self.at += text.len();
            return Some(text).filter(|text| text.len() <= LONGEST_DATELINE);
        }
        if self.headline == Some(node.id) {
            self.headline_at = self.at;
            return None;
        }
        let words = name_words(&node);
        let is_called = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
        let is_elsewhere = node.has_name("nav") || node.has_name("aside") || is_called(&ELSEWHERE);
        let holds_article = || node.has_name("body") || node.descendants_it().any(|it| self.headline == Some(it.id));
        if node.has_name("noscript") || (is_elsewhere && !holds_article()) {
            return Some(String::new());
        }
        let is_marked = node.has_name("time") || is_called(&DATE_WORDS);
        let is_declared =
            node.has_attr("pubdate") || node.attr("itemprop").is_some_and(|it| it.contains("datePublished"));
        let start = self.at;
        let machine_readable =
            node.attr("datetime").or(node.attr("content").or(node.attr("title")).filter(|_| is_marked || is_declared));
        if let Some(value) = machine_readable {
            self.note(start, &value, true, is_declared);
        }
        let mut whole = Some(String::new());
        for child in node.children_it(false) {
            let at = self.at;
            let text = self.visit(child, is_marked);
            if let (true, Some(text)) = (child.is_text(), &text) {
                self.note(at, text, is_marked || within_marked, is_declared);
            }
            whole = whole.zip(text).map(|(whole, text)| format!("{whole} {text}").trim().to_owned());
            whole = whole.filter(|whole| whole.len() <= LONGEST_DATELINE);
        }
        if let Some(whole) = whole.as_ref().filter(|_| node.first_element_child().is_some()) {
            self.note(self.at, whole, is_marked, is_declared);
        }
        whole
    }

    fn note(&mut self, at: usize, text: &str, is_marked: bool, is_declared: bool) {
        if text.chars().filter(|character| character.is_numeric()).count() >= 3 {
            self.datelines.push(Dateline { at, text: text.to_owned(), is_marked, is_declared });
        }
    }
}
