mod evidence;
mod finding;
mod selecting;

use shinchaku_shared::message::{Kind, ReadAs, Reading};
use url::Url;

use super::*;

pub(crate) fn with_input<T>(html: impl AsRef<[u8]>, read_as: ReadAs, use_it: impl FnOnce(Input<'_>) -> T) -> T {
    let url = Url::parse("https://example.com/news/").unwrap();
    let read_as = ReadAs { kind: Kind::Page, ..read_as };
    use_it(Input {
        bytes: html.as_ref(),
        url: Some(&url),
        content_type: None,
        read_as: &read_as,
        seen: &[],
        max_nesting: 512,
        max_items: 100_000,
        max_expansion: 128 << 20,
    })
}

fn find(html: impl AsRef<[u8]>) -> Result<Reading, Failure> {
    with_input(html, ReadAs::default(), crate::read)
}

fn survey(html: &str) -> Reading {
    with_input(html, ReadAs { survey: true, ..ReadAs::default() }, crate::read).unwrap()
}

fn select(html: &str, selector: &str) -> Result<Reading, Failure> {
    with_input(html, ReadAs { select: Some(selector.into()), ..ReadAs::default() }, crate::read)
}

/// Each item as `path | title | day`.
pub(crate) fn lines(reading: &Reading) -> Vec<String> {
    let line = |item: &shinchaku_shared::message::Item| {
        let path = item.link.as_deref().unwrap_or("-").trim_start_matches("https://example.com");
        let day = item.published.map_or("-".into(), |time| time.to_string()[..10].to_owned());
        format!("{path} | {} | {day}", item.title.as_deref().unwrap_or("-"))
    };
    reading.items.iter().map(line).collect()
}

/// `template` once for each number from 1 to `count`, which stands for `§`.
fn repeat(template: &str, count: usize) -> String {
    (1..=count).map(|number| template.replace('§', &number.to_string())).collect()
}

#[test]
fn a_bad_selector_is_named_with_its_fault() {
    assert_eq!(check_selector("ul.news > li:has(a)"), Ok(()));
    for (selector, fault) in [("", "empty"), ("//li/a", "XPath"), ("ul >", "missing"), ("li:eq(1)", "pseudo-class")] {
        assert!(check_selector(selector).unwrap_err().contains(fault), "{selector}");
    }
    assert!(check_selector(&":not(".repeat(50_000)).unwrap_err().contains("brackets"));
}

#[test]
fn feed_links_are_absolute_and_only_feeds() {
    let html = r#"<base href="/blog/"><link rel="Alternate" type="application/RSS+xml; charset=utf-8" href="rss" title="All">
        <link rel="alternate" type="application/json" href="/wp-json/wp/v2/pages/3"><link rel="alternate" hreflang="ja" href="/ja">
        <link rel="alternate" type="application/json" href="feed.json"><link rel="alternate" type="application/rss+xml" href="rss">
        <link rel="alternate" type="application/atom+xml" href="javascript:x()">"#;
    let found = survey(html).hints.leads;
    let found: Vec<_> = found.iter().map(|feed| (feed.url.path(), feed.title.as_deref())).collect();
    assert_eq!(found, [("/blog/rss", Some("All")), ("/blog/feed.json", None)]);
}

#[test]
fn deep_nesting_is_refused_by_name() {
    assert!(find("<div>".repeat(100_000)).unwrap_err().message.contains("SHINCHAKU_MAX_NESTING"));
}

#[test]
fn a_wall_is_a_challenge_and_not_a_missed_selector() {
    assert_eq!(select("<title>Just a moment...</title>", "li").unwrap_err().reason, Reason::Challenge);
    let login = "<h2>Log in</h2><input type=password>";
    assert_eq!(select(&format!("{login}<li><a href=/help>Help</a>"), "li").unwrap_err().reason, Reason::Challenge);
    assert_eq!(select(&format!("{login}<li>2026-08-04 <a href=/1>One</a>"), "li").unwrap().items.len(), 1);
}
