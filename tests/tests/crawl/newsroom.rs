//! A site's news, as its page and as its feed. A story is known by its age in days.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use shinchaku_tests::{Item, Page, Shinchaku, Site};

use crate::steps::text;

pub(crate) fn day(age: i64) -> String {
    (Timestamp::now() - SignedDuration::from_hours(24 * age)).strftime("%F").to_string()
}

pub(crate) fn headline(age: i64) -> String {
    format!("The harbour board publishes report number {age}")
}

pub(crate) fn row(age: i64) -> String {
    format!("<li><time>{}</time> <a href='/news/{age}.html'>{}</a></li>", day(age), headline(age))
}

pub(crate) fn rows(ages: &[i64]) -> String {
    format!("<ul class=news>{}</ul>", ages.iter().copied().map(row).collect::<String>())
}

pub(crate) fn page(main: &str) -> Page {
    let footer = "<footer><a href='/terms/'>Terms of use</a></footer>";
    Page::html(format!(
        "<html><head><title>News</title></head><body><main><h1>News</h1>{main}</main>{footer}</body></html>"
    ))
}

/// A feed that names `/news/` as its site. Its ids are not its links.
pub(crate) fn feed(site: &Site, ages: &[i64]) -> Page {
    let item = |age: &i64| {
        let (link, title) = (Some(site.url(&format!("/news/{age}.html"))), Some(headline(*age)));
        Item { link, title, ..Item::new(&format!("story-{age}")) }.dated(&format!("{}T00:00:00Z", day(*age)))
    };
    let feed = Page::rss(&ages.iter().map(item).collect::<Vec<_>>());
    let channel = format!("<channel><link>{}</link>", site.url("/news/"));
    Page::xml(String::from_utf8_lossy(feed.body()).replace("<channel>", &channel))
}

/// The titles of the entries that are not initial.
pub(crate) async fn told(shinchaku: &Shinchaku) -> Vec<String> {
    let entries = shinchaku.records(&["entries"]).await;
    let title =
        |entry: &Value| text(if entry["title"].is_null() { &entry["link"] } else { &entry["title"] }).to_owned();
    entries.iter().filter(|entry| entry["initial"] == false).map(title).collect()
}
