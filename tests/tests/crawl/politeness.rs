//! One request at a time to a host, and no host holds up another.

use std::time::Duration;

use serde_json::json;
use shinchaku_tests::{Page, Role, Shinchaku, Site, Way, both_ways, eventually};

use crate::steps::{add_feed, has, import, news, polls_on_record, put_robots};

fn feeds(site: &Site, count: usize, page: Page) -> Vec<String> {
    let url = site.put("/feed", page);
    (0..count).map(|number| format!("{url}?{number}")).collect()
}

/// The least time from an answer to the next request, from the `first`th request on.
fn shortest_pause(site: &Site, first: usize) -> Duration {
    let pause =
        |pair: &[shinchaku_tests::Request]| pair[1].began.saturating_duration_since(pair[0].answered.unwrap().0);
    site.log()[first..].windows(2).map(pause).min().unwrap()
}

async fn requests_to_a_host_keep_their_pause_over_all_fetchers_and_name_the_contact(way: Way) {
    let shinchaku = Shinchaku::new(way).await.with("HOST_DELAY", "150ms").with("CONTACT", "ops@example.com");
    shinchaku.up().await;
    if way == Way::Cluster {
        shinchaku.add(Role::Fetcher).await;
    }
    let site = Site::new();
    import(&shinchaku, &feeds(&site, 8, news(0..1).delayed(Duration::from_millis(30)))).await;
    polls_on_record(&shinchaku, 8).await;
    // Redis counts in whole milliseconds.
    assert!(shortest_pause(&site, 0) >= Duration::from_millis(145), "{:?}", shortest_pause(&site, 0));
    let agent = format!("Shinchaku/{} (+ops@example.com)", shinchaku_shared::VERSION);
    assert!(site.log().iter().all(|request| request.header("user-agent") == Some(&agent)));
}

async fn waiting_out_a_crawl_delay_is_no_failure_and_no_second_request(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("LEASE", "5s"), Site::new());
    shinchaku.up().await;
    put_robots(&site, "Crawl-delay: 1");
    import(&shinchaku, &feeds(&site, 8, news(0..1))).await;
    polls_on_record(&shinchaku, 8).await.iter().for_each(|poll| has(poll, json!({"outcome": "new"})));
    assert_eq!(site.requests("/feed").len(), 8);
    assert!(shortest_pause(&site, 1) >= Duration::from_millis(995), "{:?}", shortest_pause(&site, 1));
}

async fn a_crowded_host_and_a_stalled_one_do_not_hold_up_another(way: Way) {
    let shinchaku = Shinchaku::new(way).await.with("HOST_DELAY", "200ms").with("TIMEOUT", "10m");
    shinchaku.up().await;
    let [crowded, stalled, small] = [1, 2, 3].map(Site::on_host);
    let mut urls = feeds(&crowded, 10_000, news(0..1));
    urls.extend(feeds(&stalled, 50, news(0..1).delayed(Duration::from_secs(600))));
    import(&shinchaku, &urls).await;
    eventually("both are being polled", async || [&crowded, &stalled].iter().all(|site| site.log().len() > 1)).await;
    import(&shinchaku, &feeds(&small, 3, news(0..1))).await;
    eventually("the small host is polled", async || small.requests("/feed").len() == 3).await;
    assert_eq!(stalled.requests("/feed").len(), 1);
    assert!(crowded.log().len() < 1000);
}

async fn retry_after_pauses_the_whole_host_and_outlasts_the_cache(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let neighbour = add_feed(&shinchaku, &site.put("/neighbour", news(0..1))).await;
    let limited = add_feed(&shinchaku, &site.put("/feed", Page::empty(429).header("retry-after", "3600"))).await;
    has(limited.first_poll(), json!({"outcome": "failed", "reason": "rate_limited", "status": 429}));
    let requests = site.log().len();
    shinchaku.wipe_cache().await;
    has(&neighbour.poll().await, json!({"reason": "rate_limited", "status": null}));
    assert_eq!(site.log().len(), requests);
    has(add_feed(&shinchaku, &other.put("/feed", news(0..1))).await.first_poll(), json!({"new": 1}));
}

async fn a_bare_429_holds_back_the_schedule_but_not_a_person(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let limited = add_feed(&shinchaku, &site.put("/limited", Page::empty(429))).await;
    has(limited.first_poll(), json!({"reason": "rate_limited"}));
    let held = site.put("/held", news(0..1));
    import(&shinchaku, &[held.clone(), other.put("/feed", news(0..1))]).await;
    polls_on_record(&shinchaku, 2).await;
    assert!(site.requests("/held").is_empty());
    has(&shinchaku.record(&["poll", &held]).await, json!({"new": 1}));
}

both_ways!(
    requests_to_a_host_keep_their_pause_over_all_fetchers_and_name_the_contact,
    waiting_out_a_crawl_delay_is_no_failure_and_no_second_request,
    a_crowded_host_and_a_stalled_one_do_not_hold_up_another,
    retry_after_pauses_the_whole_host_and_outlasts_the_cache,
    a_bare_429_holds_back_the_schedule_but_not_a_person
);
