//! What a source shows of its window and its interval.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::steps::{add, add_feed, each, has, mentions, news, paced, time};

fn interval(source: &Value) -> u64 {
    source["interval_seconds"].as_u64().unwrap()
}

async fn a_window_is_polled_three_times_whatever_the_site_asks_and_a_slow_every_warns(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let page = Page::rss(&paced(20, Duration::from_secs(90))).header("cache-control", "max-age=86400");
    let wire = add_feed(&shinchaku, &site.put("/wire", page)).await;
    assert!((1500..=1900).contains(&wire.added["window_seconds"].as_u64().unwrap()), "{:#}", wire.added);
    assert!((60..=600).contains(&interval(&wire.added)));
    assert!(time(&wire.added["next_poll"]) <= Timestamp::now() + Duration::from_secs(600));
    mentions(&wire.added["interval_reason"], "window");
    let slowed = wire.run("edit", &["--every", "1h"]).await;
    has(&slowed, json!({"interval_seconds": 3600}));
    mentions(&slowed["warnings"], "too slow");
    has(&wire.run("edit", &["--every", ""]).await, json!({"interval_seconds": interval(&wire.added), "warnings": []}));

    let page = Page::rss(&paced(20, Duration::from_secs(86_400))).header("cache-control", "max-age=43200");
    has(&add_feed(&shinchaku, &site.put("/daily", page)).await.added, json!({"interval_seconds": 43_200}));
}

async fn a_broken_source_backs_off_to_a_day_and_returns_to_its_pace(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..3))).await;
    site.put("/feed", Page::empty(500));
    for _ in 0..9 {
        feed.poll().await;
    }
    let broken = feed.source().await;
    has(&broken, json!({"interval_seconds": 86_400, "paused": false}));
    assert!(time(&broken["next_poll"]) <= Timestamp::now() + Duration::from_secs(86_400));
    site.put("/feed", news(0..3));
    feed.poll().await;
    assert_eq!(interval(&feed.source().await), interval(&feed.added));
}

async fn recovers_unasked(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add(&shinchaku, &site.put("/feed", Page::empty(500)), &["--kind", "feed", "--every", "1m"]).await;
    site.put("/feed", news(0..3));
    eventually("it is tried again", async || site.requests("/feed").len() == 2).await;
    eventually("it has recovered", async || feed.state().await == "quiet").await;
    let log = feed.log().await;
    assert_eq!(each(&log, "outcome"), ["failed", "new"]);
    assert!(time(&log[1]["at"]) >= time(&feed.added["next_poll"]));
}

/// It takes the shortest interval, a minute, so both ways wait side by side.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn left_alone_a_broken_source_is_polled_when_due_and_recovers() {
    tokio::join!(recovers_unasked(Way::OneProcess), recovers_unasked(Way::Cluster));
}

both_ways!(
    a_window_is_polled_three_times_whatever_the_site_asks_and_a_slow_every_warns,
    a_broken_source_backs_off_to_a_day_and_returns_to_its_pace
);
