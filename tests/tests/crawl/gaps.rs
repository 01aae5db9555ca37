//! Noticing that a window has passed by, and filling the gap.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add_feed, has, mentions, news, time};

/// A feed of these items, newest first, with more in its channel.
fn feed_with(numbers: std::ops::Range<usize>, more: &str) -> Page {
    let feed = String::from_utf8(news(numbers.rev()).body().to_vec()).unwrap();
    Page::xml(feed.replace("<channel>", &format!("<channel xmlns:atom='http://www.w3.org/2005/Atom'>{more}")))
}

fn link(relation: &str, page: usize) -> String {
    format!("<atom:link rel='{relation}' href='/older/{page}'/>")
}

async fn a_gap_is_recorded_shortens_the_interval_and_outlasts_later_polls(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..20))).await;
    let single = add_feed(&shinchaku, &site.put("/single", news([1]))).await;
    has(feed.first_poll(), json!({"gap": null}));
    site.put("/feed", news(35..55));
    site.put("/single", news([2]));
    has(&single.poll().await, json!({"new": 1, "gap": null}));
    let poll = feed.poll().await;
    has(&poll, json!({"outcome": "new", "new": 20, "gap": {"from": feed.first_poll()["at"], "filled": false}}));
    assert!(time(&poll["gap"]["from"]) < time(&poll["gap"]["to"]));
    assert!(feed.source().await["interval_seconds"].as_u64() < feed.added["interval_seconds"].as_u64());
    has(&feed.poll().await, json!({"gap": null}));
    assert_eq!(feed.state().await, "gap");
    has(&shinchaku.record(&["status"]).await["attention"][0], json!({"source": feed.id, "state": "gap"}));
}

async fn a_gap_is_filled_from_older_pages_up_to_a_known_entry(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    for style in ["next", "prev-archive", "wordpress", "json"] {
        let site = Site::new();
        let page = |numbers: std::ops::Range<usize>, older: usize| match style {
            "wordpress" => feed_with(numbers, "<generator>https://wordpress.org/?v=6.5</generator>"),
            "json" => {
                let items: Vec<_> = numbers.rev().map(|number| json!({"id": number, "content_text": number})).collect();
                let feed = json!({"version": "https://jsonfeed.org/version/1.1", "next_url": format!("/older/{older}"), "items": items});
                Page::new("application/feed+json", feed.to_string())
            }
            relation => feed_with(numbers, &link(relation, older)),
        };
        let path = |page| if style == "wordpress" { format!("/feed?paged={page}") } else { format!("/older/{page}") };
        let feed = add_feed(&shinchaku, &site.put("/feed", page(8..10, 2))).await;
        site.put("/feed", page(17..22, 2));
        site.put(&path(2), page(12..17, 3));
        site.put(&path(3), page(7..12, 4));
        has(&feed.poll().await, json!({"new": 12, "gap": {"filled": true}}));
        assert_eq!((feed.state().await.as_str(), site.requests(&path(4)).len()), ("new", 0), "{style}");
        has(&feed.poll().await, json!({"outcome": "unchanged", "gap": null}));
    }
}

async fn filling_ends_after_ten_pages_or_at_a_failure_and_the_gap_stays_open(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..3))).await;
    site.put("/feed", feed_with(100..103, &link("next", 1)));
    for page in 1..20 {
        site.put(&format!("/older/{page}"), feed_with(100 - 3 * page..103 - 3 * page, &link("next", page + 1)));
    }
    has(&feed.poll().await, json!({"new": 33, "gap": {"filled": false}}));
    assert!(site.requests("/older/11").is_empty());

    site.put("/feed", feed_with(200..203, &link("next", 404)));
    let poll = feed.poll().await;
    has(&poll, json!({"outcome": "new", "gap": {"filled": false}}));
    mentions(&poll["warnings"], "could not be filled");
}

both_ways!(
    a_gap_is_recorded_shortens_the_interval_and_outlasts_later_polls,
    a_gap_is_filled_from_older_pages_up_to_a_known_entry,
    filling_ends_after_ten_pages_or_at_a_failure_and_the_gap_stays_open
);
