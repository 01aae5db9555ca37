//! What these tests break things with, and how they look at the result.

mod database;
mod disk;
mod doubler;

use serde_json::{Value, json};
use shinchaku_tests::{Item, Page, Shinchaku, Site, eventually_some};

pub(crate) use self::database::Database;
pub(crate) use self::disk::Disk;
pub(crate) use self::doubler::Doubler;

/// Serves a feed with an ETag, whose entries have these names.
pub(crate) fn publish(site: &Site, path: &str, names: &[&str]) -> String {
    site.put(path, Page::rss(&names.iter().copied().map(Item::new).collect::<Vec<_>>()).tagged())
}

/// Adds feeds without fetching them. They are due at once.
pub(crate) async fn import(shinchaku: &Shinchaku, urls: &[String]) {
    let imported = shinchaku.record(&["import", &shinchaku.file("feeds.txt", urls.join("\n"))]).await;
    assert_eq!(imported["added"], urls.len());
}

/// Has every source polled, without waiting for it.
pub(crate) async fn ask_for_polls(shinchaku: &Shinchaku) {
    shinchaku.post("/api/v1/polls", &json!({ "all": true })).await;
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// The ids of all stored entries, sorted.
pub(crate) async fn stored(shinchaku: &Shinchaku) -> Vec<String> {
    let mut ids: Vec<String> = shinchaku.records(&["entries"]).await.iter().map(|entry| text(&entry["id"])).collect();
    ids.sort();
    ids
}

/// Waits until `count` entries are stored.
pub(crate) async fn until_stored(shinchaku: &Shinchaku, count: usize) {
    let look = async || shinchaku.record(&["status"]).await["entries"].as_u64().filter(|sum| *sum >= count as u64);
    assert_eq!(eventually_some(&format!("{count} entries are stored"), look).await, count as u64);
}

/// Waits until `count` messages are parked, and returns them.
pub(crate) async fn parked(shinchaku: &Shinchaku, count: usize) -> Vec<Value> {
    let look = async || Some(shinchaku.records(&["dead", "list"]).await).filter(|parked| parked.len() >= count);
    let parked = eventually_some(&format!("{count} messages are parked"), look).await;
    assert_eq!(parked.len(), count, "{parked:#?}");
    parked
}

/// Waits until a parked message's poll has ended, and returns it.
pub(crate) async fn poll_of(shinchaku: &Shinchaku, parked: &Value) -> Value {
    let look = async || shinchaku.records(&["log"]).await.into_iter().find(|poll| poll["id"] == parked["poll"]);
    eventually_some("its poll ends", look).await
}
