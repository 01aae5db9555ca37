//! robots.txt is obeyed on every hop, and stays on the record.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, add_feed, each, has, news, put_robots};

async fn a_disallowed_url_is_never_requested_even_behind_a_redirect(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    site.put("/robots.txt", Page::redirect(301, "/rules.txt"));
    site.put("/rules.txt", Page::text("User-agent: *\nDisallow: /private/\nAllow: /private/open"));
    let private = site.put("/private/feed", news(0..2));
    let blocked = json!({
        "outcome": "blocked", "reason": "robots_disallowed",
        "robots": {"decision": "disallowed", "rule": "Disallow: /private/"},
    });
    for url in [private.clone(), other.put("/feed", Page::redirect(302, &private))] {
        let feed = add_feed(&shinchaku, &url).await;
        has(&feed.poll().await, blocked.clone());
        assert_eq!(feed.state().await, "blocked");
    }
    let open = add_feed(&shinchaku, &site.put("/private/open", news(0..2))).await;
    has(open.first_poll(), json!({"new": 2, "robots": {"decision": "allowed", "rule": "Allow: /private/open"}}));
    assert!(site.requests("/private/feed").is_empty());
    assert_eq!(site.requests("/rules.txt").len(), 1);
}

async fn a_4xx_means_no_rules_and_a_5xx_means_no_request(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    for (status, requests, expected) in [
        (403, 1, json!({"outcome": "new", "robots": {"decision": "no_file"}})),
        (500, 0, json!({"outcome": "blocked", "reason": "robots_unreachable", "robots": {"decision": "unreachable"}})),
    ] {
        let site = Site::on_host(status);
        site.put("/robots.txt", Page::empty(status));
        has(add_feed(&shinchaku, &site.put("/feed", news(0..2))).await.first_poll(), expected);
        assert_eq!(site.requests("/feed").len(), requests);
    }
}

async fn every_distinct_file_is_kept_with_when_it_was_seen(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("ROBOTS_TTL", "0s"), Site::new());
    shinchaku.up().await;
    put_robots(&site, "Disallow: /other");
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..2))).await;
    for (rules, outcome) in [("Disallow: /", "blocked"), ("Disallow: /other", "unchanged")] {
        put_robots(&site, rules);
        has(&feed.poll().await, json!({"outcome": outcome}));
    }
    let files = shinchaku.records(&["log", &feed.id, "--robots"]).await;
    assert_eq!(each(&files, "text"), ["User-agent: *\nDisallow: /other\n", "User-agent: *\nDisallow: /\n"]);
    assert_ne!(files[0]["first_seen"], files[0]["last_seen"]);
}

async fn ignoring_it_takes_a_reason_which_is_on_every_poll(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_robots(&site, "Disallow: /");
    let url = site.put("/feed", news(0..2));
    assert_ne!(shinchaku.run(&["add", &url, "--ignore-robots", " "]).await.status, Some(0));
    let feed = add(&shinchaku, &url, &["--ignore-robots", "our own site"]).await;
    for poll in [feed.first_poll(), &feed.poll().await] {
        has(
            poll,
            json!({"items": 2, "robots": {"decision": "overridden", "rule": "Disallow: /", "note": "our own site"}}),
        );
    }
}

both_ways!(
    a_disallowed_url_is_never_requested_even_behind_a_redirect,
    a_4xx_means_no_rules_and_a_5xx_means_no_request,
    every_distinct_file_is_kept_with_when_it_was_seen,
    ignoring_it_takes_a_reason_which_is_on_every_poll
);
