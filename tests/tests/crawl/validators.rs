//! Validators and `lastmod`s that do not tell the truth.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, add_feed, has, mentions, news};

async fn a_304_that_hides_a_change_is_found_out_and_not_asked_for_again(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let publish = |count| site.put("/feed", news(0..count).header("etag", "\"frozen\""));
    let source = add_feed(&shinchaku, &publish(2)).await;
    publish(3);
    let mut polls = 0;
    let poll = loop {
        let poll = source.poll().await;
        polls += 1;
        if poll["new"] == 1 || polls == 12 {
            break poll;
        }
    };
    mentions(&poll["warnings"], "hidden a change");
    publish(4);
    has(&source.poll().await, json!({"new": 1}));
    has(&source.poll().await, json!({"reason": "same_body"}));
}

#[tokio::test]
async fn an_implausible_last_modified_is_never_sent_back() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let publish = |count| {
        site.put(
            "/feed",
            Page::rss(&Item::several("news", 0..count)).header("last-modified", "Thu, 01 Jan 1970 00:00:01 GMT"),
        )
    };
    let source = add_feed(&shinchaku, &publish(2)).await;
    publish(3);
    has(&source.poll().await, json!({"new": 1}));
}

#[tokio::test]
async fn an_index_whose_lastmod_is_too_old_or_has_hidden_a_change_is_not_believed() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    for (name, date, finds_out) in
        [("stale", "2021-06-01T00:00:00Z", "poll"), ("frozen", "2020-01-01T00:00:00Z", "audit")]
    {
        let publish = |count| {
            let urls: Vec<_> =
                (0..count).map(|number| Item::at(&site.url(&format!("/{number}"))).dated(date)).collect();
            site.put(&format!("/{name}-child.xml"), Page::sitemap(&urls))
        };
        let index = Page::sitemap_index(&[Item::at(&publish(1)).dated("2020-01-01T00:00:00Z")]);
        let source = add(&shinchaku, &site.put(&format!("/{name}.xml"), index), &["--kind", "sitemap"]).await;
        publish(2);
        source.run(finds_out, &[]).await;
        publish(3);
        has(&source.poll().await, json!({"new": 1, "items": 3}));
    }
}

#[tokio::test]
async fn a_lastmod_that_moves_on_every_url_each_time_is_ignored() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let publish = |minute: u8| {
        let url = |number| Item::at(&site.url(&format!("/{number}"))).dated(&format!("2021-06-01T00:0{minute}:00Z"));
        site.put("/sitemap.xml", Page::sitemap(&[1, 2, 3, 4].map(url)))
    };
    let source = add(&shinchaku, &publish(0), &["--kind", "sitemap"]).await;
    for (minute, updated) in [(1, 4), (2, 0), (3, 0)] {
        publish(minute);
        has(&source.poll().await, json!({"updated": updated}));
    }
}

both_ways!(a_304_that_hides_a_change_is_found_out_and_not_asked_for_again);
