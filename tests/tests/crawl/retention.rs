//! Retention deletes an entry's text, and remembers the entry.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::steps::{add_feed, has, news};

async fn a_deleted_entry_never_comes_back_as_new(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("RETENTION", "300ms"), Site::new());
    shinchaku.up().await;
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..3))).await;
    has(feed.first_poll(), json!({"new": 3}));
    site.put("/feed", news(2..5));
    has(&feed.poll().await, json!({"new": 2}));
    eventually("retention has deleted them", async || feed.entries().await.is_empty()).await;
    let mut items = Item::several("news", 0..5);
    items[0].title = Some("Edited since".into());
    site.put("/feed", Page::rss(&items));
    has(&feed.poll().await, json!({"outcome": "unchanged", "items": 5}));
    assert!(feed.entries().await.is_empty());
}

both_ways!(a_deleted_entry_never_comes_back_as_new);
