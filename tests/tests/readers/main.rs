//! Readers and their apps, Web Push, and mail for push sources.

mod apps;
mod mail;
mod newsboat;
mod read;
mod reader;
mod rights;
mod web_push;

use serde_json::{Value, json};
use shinchaku_tests::{Item, Page, Shinchaku, Site};

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

/// One text field of each item, sorted.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    let mut texts: Vec<_> = list(items).iter().map(|item| text(&item[field])).collect();
    texts.sort_unstable();
    texts
}

/// Serves `/NAME` with the items `NAME-0` and on.
fn publish(site: &Site, name: &str, count: usize) -> String {
    site.put(&format!("/{name}"), Page::rss(&Item::several(name, 0..count)))
}

/// Adds such a feed under its name, with the tag `daily`, and polls it.
async fn watch(shinchaku: &Shinchaku, site: &Site, name: &str, count: usize) {
    shinchaku.record(&["add", &publish(site, name, count), "--kind", "feed", "--name", name, "--tag", "daily"]).await;
}

async fn push_source(shinchaku: &Shinchaku, name: &str) -> Value {
    shinchaku.post("/api/v1/sources", &json!({"kind": "push", "name": name})).await
}

async fn push(shinchaku: &Shinchaku, source: &str, titles: &[&str]) {
    let entries = titles.iter().map(|title| json!({"id": title, "title": title})).collect();
    shinchaku.post(&format!("/api/v1/sources/{source}/entries"), &entries).await;
}
