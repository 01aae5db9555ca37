//! Politeness to each host, and fairness between hosts.

use std::time::Duration;

use shinchaku_shared::message::{Finding, Job};
use shinchaku_shared::outcome::Reason;
use tokio_util::sync::CancellationToken;

use crate::rig::{Rig, Sent, job, until};
use crate::site::{FEED, Site, reply};

#[tokio::test]
async fn requests_to_a_host_keep_the_longer_of_the_pause_and_the_crawl_delay() {
    for (pause, crawl_delay) in [("200ms", "0.05"), ("50ms", "0.2")] {
        let (site, mut rig) = (Site::start().await, Rig::start(&["--host-delay", pause]));
        site.serve("/robots.txt", reply(200, format!("User-agent: *\nCrawl-delay: {crawl_delay}\n")));
        for _ in 0..3 {
            rig.send(&job(&site.serve("/feed", reply(200, FEED)))).await;
        }
        for _ in 0..3 {
            rig.next().await.document();
        }
        assert_eq!(site.paths(), ["/robots.txt", "/feed", "/feed", "/feed"]);
        assert!(site.shortest_gap() >= Duration::from_millis(200));
    }
}

#[tokio::test]
async fn a_stalled_host_with_many_jobs_holds_up_no_other_and_its_jobs_are_handed_back() {
    let (stalled, quick, mut rig) = (Site::start().await, Site::start().await, Rig::start(&["--concurrency", "2"]));
    let gate = CancellationToken::new();
    let slow = job(&stalled.serve("/feed", reply(200, FEED).behind(&gate)));
    for _ in 0..50 {
        rig.send(&slow).await;
    }
    rig.send(&job(&quick.serve("/feed", reply(200, FEED)))).await;
    let mut handed_back = 0;
    for _ in 0..50 {
        match rig.next().await {
            Sent::Document(document) => assert_eq!(document.url.host(), quick.base.host()),
            sent => handed_back += usize::from(matches!(sent.report().finding, Finding::HandedBack { .. })),
        }
    }
    assert_eq!((handed_back, stalled.hits().len()), (49, 2));
    gate.cancel();
    assert_eq!(rig.next().await.document().url, slow.url);
}

#[tokio::test]
async fn a_long_crawl_delay_hands_jobs_back_and_the_shutdown_releases_those_that_wait() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    site.serve("/robots.txt", reply(200, "User-agent: *\nCrawl-delay: 3600\n"));
    let job = job(&site.serve("/feed", reply(200, FEED)));
    rig.send(&job).await;
    let report = rig.poll(&job).await.report();
    assert!(matches!(report.finding, Finding::HandedBack { wait } if wait > Duration::from_secs(5)));
    assert_eq!(report.fetch.crawl_delay, Some(Duration::from_mins(1)));

    let queue = rig.stage.queue.clone();
    rig.stop().await;
    assert!(queue.inbox::<Job>(1).try_next().is_some());
    assert_eq!(site.paths(), ["/robots.txt"]);
}

#[tokio::test]
async fn retry_after_closes_the_whole_host() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    for url in [site.serve("/a", reply(503, "").with("retry-after", 600)), site.serve("/b", reply(200, FEED))] {
        let (failure, fetch) = rig.poll(&job(&url)).await.failure();
        let (host, left) = fetch.retry_after.unwrap();
        assert_eq!((failure.reason, Some(&*host)), (Reason::RateLimited, url.host_str()));
        assert!((500..=600).contains(&left.as_secs()));
    }
    assert_eq!(site.paths(), ["/robots.txt", "/a"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_requests_are_in_flight_at_once() {
    let (mut rig, gate, mut sites) = (Rig::start(&[]), CancellationToken::new(), Vec::new());
    let mut hosts = std::collections::HashSet::new();
    while sites.len() < 1000 {
        let site = Site::start().await;
        if hosts.insert(site.base.host_str().map(str::to_owned)) {
            rig.send(&job(&site.serve("/feed", reply(200, FEED).behind(&gate)))).await;
            sites.push(site);
        }
    }
    until(|| sites.iter().all(|site| site.hits().len() == 2)).await;
    gate.cancel();
    for _ in &sites {
        assert_eq!(rig.next().await.document().body.bytes, FEED);
    }
}
