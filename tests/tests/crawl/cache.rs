//! The cache only saves work: losing it, or keeping it past a restore, changes no result.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::steps::{Watched, add, add_feed, has, news, text};

async fn until_cached(feed: &Watched<'_>, reason: &str) {
    eventually("the cache ends the poll", async || feed.poll().await["reason"] == reason).await;
}

async fn with_the_cache_wiped_nothing_is_stored_twice(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..5))).await;
    until_cached(&feed, "not_modified").await;
    let before = feed.entries().await;
    shinchaku.wipe_cache().await;
    has(&feed.poll().await, json!({"reason": "same_entries", "status": 200, "new": 0, "updated": 0}));
    assert_eq!(feed.entries().await, before);
    until_cached(&feed, "not_modified").await;
}

async fn with_an_older_database_and_the_cache_kept_nothing_is_missing(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..5))).await;
    shinchaku.back_up().await;
    site.put("/feed", news(0..8));
    until_cached(&feed, "not_modified").await;
    let lost = feed.entries().await.remove(7);
    shinchaku.restore().await;
    assert_eq!(feed.entries().await.len(), 5);
    has(&feed.poll().await, json!({"outcome": "new", "new": 3}));
    let after_lost = shinchaku.records(&["entries", "--after", text(&lost["cursor"])]).await;
    assert_eq!(after_lost.len(), 3, "no cursor is given twice");
}

async fn a_new_build_date_is_the_same_body_and_its_validators_are_kept(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let built = |day| {
        let date = format!("{day} Aug 2026 00:00:00 GMT");
        let feed = format!(
            "<rss><channel><lastBuildDate>{date}</lastBuildDate><item><title>One</title></item></channel></rss>"
        );
        Page::xml(feed).header("last-modified", &date)
    };
    let feed = add_feed(&shinchaku, &site.put("/feed", built(10))).await;
    until_cached(&feed, "not_modified").await;
    site.put("/feed", built(11));
    has(&feed.poll().await, json!({"reason": "same_body", "items": 1}));
    until_cached(&feed, "not_modified").await;
    assert_eq!(site.log().last().unwrap().header("if-modified-since"), Some("11 Aug 2026 00:00:00 GMT"));
}

async fn a_new_selector_is_not_hidden_behind_a_304(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let page = Page::html("<p class=a><a href=/1>One</a></p><p class=b><a href=/2>Two</a></p>").tagged();
    let list = add(&shinchaku, &site.put("/news", page), &["--select", "p.a"]).await;
    until_cached(&list, "not_modified").await;
    list.run("edit", &["--select", "p"]).await;
    eventually("the source is read again, unasked", async || list.entries().await.len() == 2).await;
}

async fn an_index_whose_children_were_dropped_by_an_edit_lists_them_again(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let child = Item::at(&site.put("/child.xml", Page::sitemap(&[Item::at(&site.url("/a"))])));
    let index = site.put("/index.xml", Page::sitemap_index(&[child]).tagged());
    let index = add(&shinchaku, &index, &["--kind", "sitemap"]).await;
    index.run("edit", &["--external"]).await;
    index.run("edit", &["--external=false"]).await;
    site.put("/child.xml", Page::sitemap(&[Item::at(&site.url("/b"))]));
    has(&index.poll().await, json!({"new": 1}));
}

both_ways!(
    with_the_cache_wiped_nothing_is_stored_twice,
    with_an_older_database_and_the_cache_kept_nothing_is_missing,
    a_new_build_date_is_the_same_body_and_its_validators_are_kept,
    a_new_selector_is_not_hidden_behind_a_304,
    an_index_whose_children_were_dropped_by_an_edit_lists_them_again
);
