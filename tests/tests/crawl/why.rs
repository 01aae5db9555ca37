//! `why` and `status`: may one report no news?

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, add_feed, each, has, list, mentions, news, put_robots, refusal};

async fn sources_that_were_not_observed_come_first_each_with_the_next_command(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_robots(&site, "Disallow: /blocked");
    add_feed(&shinchaku, &site.put("/empty", news([]))).await;
    let filtered = add(&shinchaku, &site.put("/filtered", news(0..1)), &["--include", "absent"]).await;
    site.put("/filtered", news(0..3));
    filtered.poll().await;
    let why = shinchaku.record(&["why"]).await;
    has(&why, json!({"complete": true, "new": 0}));
    mentions(&why["message"], "You may report no news");
    mentions(&why["message"], "A filter hid 2 entries");

    let new = add_feed(&shinchaku, &site.put("/new", news(0..1))).await;
    site.put("/new", news(0..4));
    new.poll().await;
    let paused = add_feed(&shinchaku, &site.url("/empty?2")).await;
    paused.run("pause", &[]).await;
    let blocked = add_feed(&shinchaku, &site.url("/blocked")).await;
    let failed = add_feed(&shinchaku, &site.url("/missing")).await;
    let why = shinchaku.record(&["why"]).await;
    has(&why, json!({"complete": false, "new": 3}));
    let sources = list(&why["sources"]);
    assert_eq!(each(sources, "state"), ["failed", "blocked", "not_polled", "new", "filtered", "empty"]);
    let actions = [("repair", &failed), ("log", &blocked), ("resume", &paused)];
    let actions = actions.map(|(command, source)| format!("shinchaku {command} {}", source.id));
    assert_eq!(each(&sources[..3], "action"), actions);
    let plain = shinchaku.run(&["why"]).await.stdout;
    assert!(plain.contains("404") && plain.contains(&actions[0]), "{plain}");

    has(&shinchaku.record(&["why", "--on", "2020-01-01"]).await, json!({"new": 0, "sources": []}));
    let yesterday = shinchaku.record(&["why", "--on", "yesterday"]).await;
    assert!(yesterday["to"].as_str().unwrap().ends_with("T00:00:00Z"), "{yesterday}");
    mentions(&refusal(&shinchaku, &["why", "--on", "2999-01-01"]).await, "not begun");
}

async fn a_push_mends_nothing_and_recovery_erases_nothing(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", Page::text("Down for repairs").status(500))).await;
    has(&feed.run("push", &[&shinchaku.file("entry.json", r#"{"title": "By hand"}"#)]).await, json!({"new": 1}));
    assert_eq!(feed.state().await, "failed");
    site.put("/feed", news(0..1));
    feed.poll().await;
    let why = shinchaku.record(&["why"]).await;
    has(&why, json!({"complete": true}));
    has(&why["sources"][0], json!({"recovered": true}));
    mentions(&why["sources"][0]["message"], "500");
    has(&feed.log().await[0], json!({"outcome": "failed", "excerpt": "Down for repairs"}));
}

async fn a_feed_that_has_become_empty_needs_attention_and_one_that_always_was_does_not(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    add_feed(&shinchaku, &site.put("/always", news([]))).await;
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..2))).await;
    site.put("/feed", news([]));
    feed.poll().await;
    let status = shinchaku.record(&["status"]).await;
    has(&status, json!({"sources": 2, "entries": 2, "problems": 1}));
    has(&status["attention"][0], json!({"source": feed.id, "state": "empty"}));
    mentions(&status["hints"], "SHINCHAKU_CONTACT");
}

both_ways!(
    sources_that_were_not_observed_come_first_each_with_the_next_command,
    a_push_mends_nothing_and_recovery_erases_nothing,
    a_feed_that_has_become_empty_needs_attention_and_one_that_always_was_does_not
);
