//! A control source tells our own network's faults from a site's.

use serde_json::json;
use shinchaku_tests::{Relay, Shinchaku, Site, Way, both_ways};

use crate::steps::{Watched, add, add_feed, has, news};

/// A control and two feeds, each behind a connection that can be cut.
async fn watch<'a>(shinchaku: &'a Shinchaku, site: &Site) -> ([Relay; 2], [Watched<'a>; 2]) {
    let [control, feed] =
        [Relay::to(&site.put("/control", news(0..1))).await, Relay::to(&site.put("/feed", news(0..1))).await];
    let feeds = [add_feed(shinchaku, &feed.url).await, add_feed(shinchaku, &format!("{}?2", feed.url)).await];
    add(shinchaku, &control.url, &["--kind", "feed", "--control"]).await;
    ([control, feed], feeds)
}

async fn when_the_control_works_the_site_is_to_blame_and_it_is_tried_once(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let ([_control, route], feeds) = watch(&shinchaku, &site).await;
    route.cut();
    for feed in [&feeds[0], &feeds[0], &feeds[1]] {
        has(&feed.poll().await, json!({"reason": "connection", "blame": "site"}));
    }
    assert_eq!(site.requests("/control").len(), 2, "its own poll, and one try");
    has(&feeds[0].source().await, json!({"interval_reason": "backing off after failures"}));
    has(&shinchaku.record(&["status"]).await, json!({"problems": 2}));
}

async fn when_the_control_fails_too_there_is_one_problem_and_no_back_off(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let (routes, feeds) = watch(&shinchaku, &site).await;
    routes.iter().for_each(Relay::cut);
    for _ in 0..3 {
        let polls = shinchaku.records_with(1, &["poll", "--all"]).await;
        polls.iter().for_each(|poll| has(poll, json!({"outcome": "failed", "blame": "us"})));
    }
    has(&feeds[0].source().await, json!({"interval_seconds": feeds[0].added["interval_seconds"]}));
    let status = shinchaku.record(&["status"]).await;
    has(&status, json!({"problems": 1}));
    has(&status["attention"][0], json!({"source": null, "name": "our network"}));
    routes.iter().for_each(Relay::open);
    shinchaku.records(&["poll", "--all"]).await;
    has(&shinchaku.record(&["status"]).await, json!({"problems": 0}));
}

both_ways!(
    when_the_control_works_the_site_is_to_blame_and_it_is_tried_once,
    when_the_control_fails_too_there_is_one_problem_and_no_back_off
);
