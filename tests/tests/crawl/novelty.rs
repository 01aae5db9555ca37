//! What is new to us is not always news.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::newsroom::{feed, headline, page, rows, told};
use crate::steps::{add, add_feed, has};

async fn neither_a_first_poll_nor_an_item_that_slides_in_is_news(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    has(&shinchaku.record(&["why"]).await, json!({"complete": false}));
    let source = add_feed(&shinchaku, &site.put("/feed", feed(&site, &[5, 30, 60]))).await;
    site.put("/feed", feed(&site, &[5, 60, 800]));
    has(&source.poll().await, json!({"new": 1}));
    has(&shinchaku.record(&["why"]).await, json!({"complete": true, "new": 0}));
    site.put("/feed", feed(&site, &[5, 20, 60]));
    source.poll().await;
    has(&shinchaku.record(&["why"]).await, json!({"new": 1}));
    assert_eq!(told(&shinchaku).await, [headline(20)]);
}

#[tokio::test]
async fn of_a_corrected_address_only_what_is_dated_after_the_last_good_poll_is_news() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let source = add(&shinchaku, &site.put("/jobs/", page(&rows(&[10, 11, 12]))), &["--kind", "page"]).await;
    source.run("edit", &["--url", &site.put("/news/", page(&rows(&[0, 3, 4])))]).await;
    // The edit has made it due, so this may be the second poll since.
    source.poll().await;
    has(&source.log().await[1], json!({"new": 3, "gap": null}));
    assert_eq!(told(&shinchaku).await, [headline(0)]);
}

#[tokio::test]
async fn an_edit_that_first_passes_the_filter_is_announced_as_new() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let publish = |title: &str| site.put("/feed", Page::rss(&[Item { title: Some(title.into()), ..Item::new("a") }]));
    let source = add(&shinchaku, &publish("A notice"), &["--include", "recall"]).await;
    shinchaku.record(&["notify", "add", &site.put("/hook", Page::empty(204)), "--on", "new,updated"]).await;
    for (count, title) in [(1, "A recall"), (2, "A wider recall")] {
        publish(title);
        source.poll().await;
        eventually("the edit is told", async || site.requests("/hook").len() == count).await;
    }
    let bodies: Vec<_> = site.requests("/hook").iter().map(|request| request.json()).collect();
    assert!(
        bodies[0]["type"].to_string().contains("new") && bodies[1]["type"].to_string().contains("updated"),
        "{bodies:?}"
    );
}

both_ways!(neither_a_first_poll_nor_an_item_that_slides_in_is_news);

#[tokio::test]
async fn links_that_end_in_the_time_of_a_build_are_no_news() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let built = |ages: &[i64], time: &str| page(&rows(ages).replace(".html", &format!(".pdf?{time}")));
    let source = add(&shinchaku, &site.put("/news/", built(&[3, 4, 5], "202608010900")), &["--kind", "page"]).await;
    site.put("/news/", built(&[0, 3, 4, 5], "202608040900"));
    has(&source.poll().await, json!({"new": 1, "updated": 0, "gap": null}));
    assert_eq!(told(&shinchaku).await, [headline(0)]);
}
