//! What is each reader's own, and what a reader cannot see or do.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Page, Role, Shinchaku, Site, Way, both_ways, eventually};

use crate::reader::Reader;
use crate::{each, list, publish, push, push_source, text, watch};

async fn subscriptions_and_marks_are_each_readers_own(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    watch(&shinchaku, &site, "news", 2).await;
    push_source(&shinchaku, "inbox").await;
    push(&shinchaku, "inbox", &["letter"]).await;
    let (aki, ben) = (Reader::new(&shinchaku, "aki", false).await, Reader::new(&shinchaku, "ben", true).await);

    let letter = format!("/entries/{}", text(&shinchaku.get("/api/v1/entries?source=2").await["items"][0]["cursor"]));
    for path in [letter.as_str(), "/reader/entries?source=2"] {
        assert_eq!(aki.call(Method::GET, path, json!({})).await.status, 404, "{path}");
    }
    shinchaku.record(&["reader", "share", "inbox", "--with", "aki"]).await;
    assert_eq!(aki.call(Method::GET, &letter, json!({})).await.json()["title"], "letter");

    aki.mark(&aki.cursor("news-0").await, "read", true).await;
    aki.call(Method::PATCH, "/reader/subscriptions/1", json!({"title": "朝刊", "folders": ["mine"]})).await;
    let akis_phone = Reader::new(&shinchaku, "aki", false).await;
    assert_eq!(akis_phone.titles("read=false").await, ["letter", "news-1"]);
    assert_eq!(each(&aki.items("/reader/subscriptions").await, "title"), ["inbox", "朝刊"]);
    assert_eq!(each(&aki.items("/tags").await, "name"), ["mine"]);
    assert_eq!(ben.titles("read=false").await, ["news-0", "news-1"]);
    assert_eq!(ben.items("/tags").await, shinchaku.get("/api/v1/tags").await["items"]);

    aki.call(Method::PATCH, "/reader/subscriptions/1", json!({"subscribed": false})).await;
    assert_eq!(aki.titles("").await, ["letter"]);
    assert_eq!(shinchaku.get("/api/v1/status").await["entries"], 3);

    let blog = publish(&site, "blog", 1);
    let subscribe = async |reader: &Reader<'_>, body| reader.call(Method::POST, "/reader/subscriptions", body).await;
    assert_eq!(subscribe(&aki, json!({"url": blog})).await.status, 403);
    for field in ["allow_private", "headers", "ignore_robots", "proxy"] {
        assert_eq!(subscribe(&ben, json!({"url": blog, field: true})).await.status, 400, "{field}");
    }
    assert!(site.requests("/blog").is_empty());
    assert_eq!(subscribe(&ben, json!({"url": blog})).await.status, 200);
    eventually("it is polled", async || ben.titles("source=3").await == ["blog-0"]).await;
    assert_eq!(aki.titles("").await, ["letter"]);

    shinchaku.record(&["remove", "inbox", "--yes"]).await;
    shinchaku.record(&["reader", "remove", "aki"]).await;
    assert_eq!(akis_phone.call(Method::GET, "/tags", json!({})).await.status, 401);
    assert_eq!(shinchaku.record(&["reader", "list"]).await["name"], "ben");
}

#[tokio::test]
async fn a_reader_reaches_no_private_address_and_sees_no_secret() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await.without("ALLOW_PRIVATE"), Site::new());
    shinchaku.up().await;
    let url = publish(&site, "paid", 1).replace("://", "://me:hush@") + "?token=hush";
    shinchaku.record(&["add", &url, "--kind", "feed", "--header", "X-Key: hush"]).await;
    site.put("/paid", Page::redirect(302, "/paid?session=hush"));
    shinchaku.records_with(1, &["poll", "1"]).await;

    let reader = Reader::new(&shinchaku, "aki", true).await;
    let subscriptions = reader.items("/reader/subscriptions").await;
    assert_eq!(subscriptions[0]["trouble"], "failed");
    let shown = format!("{subscriptions} {}", reader.items("/reader/entries").await);
    assert!(shown.contains("paid-0") && !shown.contains("hush"), "{shown}");

    let answer = reader.call(Method::POST, "/reader/subscriptions", json!({"url": publish(&site, "inner", 1)})).await;
    assert_eq!(answer.status, 422, "{answer:#?}");
    assert!(site.requests("/inner").is_empty());
}

/// Marks in a fixed random order, against a set that says what is read.
async fn lists_and_counts_agree_with_any_order_of_marks(way: Way) {
    let shinchaku = Shinchaku::new(way).await;
    shinchaku.add(Role::Updater).await;
    let (reader, mut random) = (Reader::new(&shinchaku, "aki", false).await, fastrand::Rng::with_seed(7));
    for source in ["a", "b"] {
        push_source(&shinchaku, source).await;
        shinchaku.post(&format!("/api/v1/sources/{source}/sharing"), &json!({"shared": true})).await;
    }
    for titles in [["1", "2"], ["3", "4"]] {
        push(&shinchaku, "a", &titles).await;
        push(&shinchaku, "b", &titles).await;
    }
    let entries = reader.items("/reader/entries").await;
    let (all, mut read) = (each(&entries, "cursor"), BTreeSet::new());
    for round in 1..=40 {
        let (cursor, is_read) = (all[random.usize(..all.len())], random.bool());
        if round % 15 == 0 {
            reader.call(Method::POST, "/reader/read-all", json!({"until": cursor})).await;
            read.extend(all.iter().copied().filter(|other| *other <= cursor));
        } else {
            reader.mark(cursor, "read", is_read).await;
            read.remove(cursor);
            read.extend(is_read.then_some(cursor));
        }
        let unread: Vec<_> = all.iter().copied().filter(|cursor| !read.contains(cursor)).collect();
        assert_eq!(each(&reader.items("/reader/entries?read=false").await, "cursor"), unread, "round {round}");
        let counts = reader.items("/reader/subscriptions").await;
        let count: u64 = list(&counts).iter().filter_map(|source| source["unread"].as_u64()).sum();
        assert_eq!(count, unread.len() as u64, "round {round}");
    }
    assert_eq!(each(&reader.items("/reader/entries?read=true").await, "cursor"), Vec::from_iter(read));
}

async fn a_star_outlives_retention(way: Way) {
    let shinchaku = Shinchaku::new(way).await;
    shinchaku.add(Role::Updater).await;
    push_source(&shinchaku, "inbox").await;
    shinchaku.post("/api/v1/sources/1/sharing", &json!({"shared": true})).await;
    push(&shinchaku, "inbox", &["kept", "dropped"]).await;
    let reader = Reader::new(&shinchaku, "aki", false).await;
    let (kept, token) = (reader.cursor("kept").await, reader.token.clone());
    reader.mark(&kept, "starred", true).await;

    shinchaku.down().await;
    let shinchaku = shinchaku.with("RETENTION", "100ms");
    shinchaku.add(Role::Updater).await;
    let reader = Reader { shinchaku: &shinchaku, token };
    eventually("retention has passed", async || reader.titles("read=false").await.is_empty()).await;
    assert_eq!(reader.titles("starred=true").await, ["kept"]);
    reader.mark(&kept, "starred", false).await;
    assert_eq!(shinchaku.get("/api/v1/entries").await["items"], json!([]));
}

both_ways!(
    subscriptions_and_marks_are_each_readers_own,
    lists_and_counts_agree_with_any_order_of_marks,
    a_star_outlives_retention,
);
