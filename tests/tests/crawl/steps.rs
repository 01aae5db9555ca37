//! The steps that most of these tests take.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use shinchaku_tests::{Item, Page, Shinchaku, Site, eventually_some};

/// A source of one installation.
pub(crate) struct Watched<'a> {
    shinchaku: &'a Shinchaku,
    pub id: String,
    /// The source as `add` printed it.
    pub added: Value,
}

/// Adds a URL with these options.
pub(crate) async fn add<'a>(shinchaku: &'a Shinchaku, url: &str, options: &[&str]) -> Watched<'a> {
    let added = shinchaku.record(&[&["add", url], options].concat()).await;
    Watched { shinchaku, id: text(&added["id"]).into(), added }
}

/// Adds a URL as a feed, whatever it answers.
pub(crate) async fn add_feed<'a>(shinchaku: &'a Shinchaku, url: &str) -> Watched<'a> {
    add(shinchaku, url, &["--kind", "feed"]).await
}

impl Watched<'_> {
    pub(crate) fn first_poll(&self) -> &Value {
        &self.added["last_poll"]
    }

    /// Polls it, and checks that the exit status agrees with the outcome.
    pub(crate) async fn poll(&self) -> Value {
        let output = self.shinchaku.run(&["poll", &self.id, "--json"]).await;
        let [poll] = &output.records()[..] else { panic!("not one poll: {output:#?}") };
        let is_bad = matches!(text(&poll["outcome"]), "failed" | "blocked");
        assert_eq!(output.status, Some(is_bad.into()), "{output:#?}");
        poll.clone()
    }

    /// Runs a command that takes the source and prints one record.
    pub(crate) async fn run(&self, command: &str, options: &[&str]) -> Value {
        self.shinchaku.record(&[&[command, &self.id], options].concat()).await
    }

    pub(crate) async fn source(&self) -> Value {
        self.shinchaku.get(&format!("/api/v1/sources/{}", self.id)).await
    }

    pub(crate) async fn log(&self) -> Vec<Value> {
        self.shinchaku.records(&["log", &self.id]).await
    }

    pub(crate) async fn entries(&self) -> Vec<Value> {
        self.shinchaku.records(&["entries", "--source", &self.id]).await
    }

    /// What `why` says of it.
    pub(crate) async fn state(&self) -> String {
        text(&self.run("why", &[]).await["sources"][0]["state"]).into()
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

#[track_caller]
pub(crate) fn time(value: &Value) -> Timestamp {
    text(value).parse().expect("a time in RFC 3339")
}

/// One field of each record.
pub(crate) fn each<'a>(records: &'a [Value], field: &str) -> Vec<&'a str> {
    records.iter().map(|record| text(&record[field])).collect()
}

/// Checks the fields that `expected` names, at any depth, and no others.
#[track_caller]
pub(crate) fn has(record: &Value, expected: Value) {
    fn fits(found: &Value, expected: &Value) -> bool {
        match expected {
            Value::Object(fields) => {
                fields.iter().all(|(name, value)| found.get(name).is_some_and(|it| fits(it, value)))
            }
            _ => found == expected,
        }
    }
    assert!(fits(record, &expected), "expected {expected} in {record:#}");
}

#[track_caller]
pub(crate) fn mentions(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "expected {words:?} in {value:#}");
}

/// The error of a command that must fail, or be refused as wrong usage.
pub(crate) async fn refusal(shinchaku: &Shinchaku, arguments: &[&str]) -> Value {
    let output = shinchaku.run(&[arguments, &["--json"]].concat()).await;
    let error = output.records().remove(0)["error"].take();
    assert_eq!(output.status, Some(if error["reason"] == "invalid" { 2 } else { 1 }), "{output:#?}");
    error
}

/// A feed of the items `news-NUMBER`, with an `ETag`.
pub(crate) fn news(numbers: impl IntoIterator<Item = usize>) -> Page {
    Page::rss(&Item::several("news", numbers)).tagged()
}

/// The items `news-0` and on, newest first and `apart` from each other.
pub(crate) fn paced(count: usize, apart: Duration) -> Vec<Item> {
    let now = Timestamp::now();
    let dated = |(item, age)| Item { date: Some(now - apart * age), ..item };
    Item::several("news", 0..count).into_iter().zip(1..).map(dated).collect()
}

pub(crate) fn put_robots(site: &Site, rules: &str) {
    site.put("/robots.txt", Page::text(format!("User-agent: *\n{rules}\n")));
}

/// Imports a list of URLs.
pub(crate) async fn import(shinchaku: &Shinchaku, urls: &[String]) {
    let imported = shinchaku.record(&["import", &shinchaku.file("urls.txt", urls.join("\n"))]).await;
    assert_eq!(imported["added"], urls.len());
}

/// Waits until the log has at least `count` polls, and returns it.
pub(crate) async fn polls_on_record(shinchaku: &Shinchaku, count: usize) -> Vec<Value> {
    let look = async || Some(shinchaku.records(&["log"]).await).filter(|log| log.len() >= count);
    eventually_some("the polls are on record", look).await
}
