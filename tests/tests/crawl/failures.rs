//! A failure reads as a failure on every poll, with its cause.

use std::time::Duration;

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add_feed, has, mentions, news};

async fn an_error_page_and_an_empty_feed_never_read_unchanged(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let designed =
        Page::html(format!("<!doctype html><html><title>Sorry</title>{}</html>", "<p>Not here.</p>\n".repeat(10_000)))
            .tagged();
    let bytes = designed.body().len();
    for (path, page, expected) in [
        (
            "/404",
            designed.clone().status(404),
            json!({"outcome": "failed", "reason": "http_status", "status": 404, "bytes": bytes}),
        ),
        ("/html", designed, json!({"outcome": "failed", "reason": "not_a_feed", "status": 200, "root": "html"})),
        ("/empty", news([]), json!({"outcome": "empty", "reason": null, "items": 0})),
    ] {
        let feed = add_feed(&shinchaku, &site.put(path, page)).await;
        for poll in [feed.first_poll(), &feed.poll().await, &feed.poll().await] {
            has(poll, expected.clone());
            if poll["outcome"] == "failed" {
                mentions(&poll["excerpt"], "<title>Sorry");
            }
        }
    }
}

async fn each_kind_of_failure_has_its_reason_and_the_source_recovers(way: Way) {
    let shinchaku = Shinchaku::new(way).await.with("MAX_DOCUMENT", "64KiB").with("MAX_ITEMS", "50");
    shinchaku.up().await;
    let site = Site::new();
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..2))).await;
    let wall = Page::html("<html><title>Just a moment...</title></html>");
    for (page, reason, words) in [
        (Page::empty(500), "http_status", "500"),
        (Page::text("Forbidden").status(403), "http_status", "403"),
        (wall.clone().status(403), "challenge", "anti-bot"),
        (wall, "challenge", "anti-bot"),
        (Page::xml("<rss><channel><item><title>Cut o").tagged(), "unreadable", "cut off"),
        (Page::xml(" ".repeat(1 << 20)).gzipped(), "too_large", "SHINCHAKU_MAX_DOCUMENT"),
        (news(0..51), "too_large", "SHINCHAKU_MAX_ITEMS"),
        (Page::redirect(302, "/feed"), "too_many_redirects", "SHINCHAKU_MAX_REDIRECTS"),
    ] {
        site.put("/feed", page);
        for poll in [feed.poll().await, feed.poll().await] {
            has(&poll, json!({"outcome": "failed", "reason": reason, "new": 0}));
            mentions(&poll["message"], words);
        }
    }
    site.put("/feed", news(0..3));
    has(&feed.poll().await, json!({"outcome": "new", "new": 1}));
}

async fn a_site_that_does_not_answer_times_out(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("TIMEOUT", "500ms"), Site::new());
    shinchaku.up().await;
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..2).delayed(Duration::from_secs(600)))).await;
    has(feed.first_poll(), json!({"outcome": "failed", "reason": "timeout", "status": null}));
}

async fn a_feed_without_its_closing_tags_is_read_with_a_warning_and_never_cached(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let page = Page::xml("<rss><channel><item><title>One</title></item>").tagged();
    let feed = add_feed(&shinchaku, &site.put("/feed", page)).await;
    has(feed.first_poll(), json!({"new": 1}));
    let again = feed.poll().await;
    has(&again, json!({"reason": "same_entries", "status": 200}));
    assert_ne!(again["warnings"], json!([]));
}

async fn only_a_410_switches_a_source_off(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let missing = add_feed(&shinchaku, &site.url("/missing")).await;
    let gone = add_feed(&shinchaku, &site.put("/gone", Page::empty(410))).await;
    has(&gone.added, json!({"paused": true, "next_poll": null, "last_poll": {"reason": "gone"}}));
    has(&missing.added, json!({"paused": false, "last_poll": {"reason": "http_status"}}));
    assert_eq!(gone.state().await, "failed");
    has(&shinchaku.record(&["status"]).await, json!({"problems": 2}));
}

both_ways!(
    an_error_page_and_an_empty_feed_never_read_unchanged,
    each_kind_of_failure_has_its_reason_and_the_source_recovers,
    a_site_that_does_not_answer_times_out,
    a_feed_without_its_closing_tags_is_read_with_a_warning_and_never_cached,
    only_a_410_switches_a_source_off
);
