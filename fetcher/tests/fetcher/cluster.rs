//! Several fetchers that share Redis.

use std::time::Duration;

use futures_util::future::join_all;
use shinchaku_fetcher::Cache;
use shinchaku_shared::message::{Finding, Job};
use shinchaku_shared::outcome::Reason;
use tokio::net::TcpStream;
use tokio::sync::watch;
use url::Url;

use crate::rig::{Rig, Sent, job, until};
use crate::site::{FEED, Site, listener, reply};

pub(crate) fn redis_url() -> Url {
    std::env::var("SHINCHAKU_TEST_REDIS_URL").expect("SHINCHAKU_TEST_REDIS_URL is set").parse().unwrap()
}

fn fetchers(redis: &Url, flags: &[&str]) -> [Rig; 2] {
    [(); 2].map(|()| Rig::with(Cache::redis(redis.as_str()).unwrap(), flags))
}

/// Each fetcher polls the job several times, again whenever it is handed back.
async fn compete(rigs: &mut [Rig], job: &Job) {
    let polling = rigs.iter_mut().map(async |rig| {
        for _ in 0..3 {
            while let Sent::Report(report) = rig.poll(job).await {
                assert!(matches!(report.finding, Finding::HandedBack { .. }), "{report:?}");
            }
        }
    });
    join_all(polling).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn fetchers_share_the_pause_the_cache_and_a_retry_after() {
    let (site, mut rigs) = (Site::start().await, fetchers(&redis_url(), &["--host-delay", "100ms"]));
    let first = job(&site.serve("/feed", reply(200, FEED).with("etag", "a")));
    let next = rigs[0].commit(&first).await;
    assert_eq!(rigs[1].poll(&next).await.report().finding, Finding::NotModified);
    compete(&mut rigs, &first).await;
    assert!(site.shortest_gap() >= Duration::from_millis(99));

    site.serve("/feed", reply(429, "").with("retry-after", 60));
    for rig in &mut rigs {
        assert_eq!(rig.poll(&first).await.failure().0.reason, Reason::RateLimited);
    }
    assert_eq!(site.hits().len(), 1 + 2 + 6 + 1);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_turn_is_kept_for_as_long_as_its_request_takes() {
    let (site, [mut one, mut other]) = (Site::start().await, fetchers(&redis_url(), &[]));
    let gate = tokio_util::sync::CancellationToken::new();
    let job = job(&site.serve("/feed", reply(200, FEED).behind(&gate)));
    one.send(&job).await;
    until(|| site.hits().len() == 2).await;
    // Twice a job's patience is longer than a turn lasts by itself.
    for _ in 0..2 {
        assert!(matches!(other.poll(&job).await.report().finding, Finding::HandedBack { .. }));
    }
    gate.cancel();
    one.next().await.document();
    assert_eq!(site.hits().len(), 2);
}

/// A way to Redis that passes nothing while the switch is off.
async fn switched_redis() -> (Url, watch::Sender<bool>) {
    let (mut url, listener, switch) = (redis_url(), listener().await, watch::Sender::new(true));
    let (redis, address) = (url.socket_addrs(|| Some(6379)).unwrap(), listener.local_addr().unwrap());
    url.set_ip_host(address.ip()).and(url.set_port(Some(address.port()))).unwrap();
    // In a database of their own, the fetchers do not count those of other tests.
    url.set_path("/9");
    let is_on = switch.subscribe();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, mut is_on) = (TcpStream::connect(&redis[..]).await.unwrap(), is_on.clone());
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = is_on.wait_for(|is_on| !is_on) => {}
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    (url, switch)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn with_redis_down_fetchers_stay_polite_and_afterwards_use_it_again() {
    let (site, (redis, switch)) = (Site::start().await, switched_redis().await);
    let mut rigs = fetchers(&redis, &["--host-delay", "200ms"]);
    let first = job(&site.serve("/feed", reply(200, FEED).with("etag", "a")));
    // This takes long enough for each to learn of the other.
    compete(&mut rigs, &first).await;
    switch.send_replace(false);
    until(|| rigs.iter().all(|rig| rig.stage.trouble().is_some())).await;
    let outage = Site::start().await;
    compete(&mut rigs, &job(&outage.serve("/feed", reply(200, FEED)))).await;
    assert!(outage.shortest_gap() >= Duration::from_millis(200));

    switch.send_replace(true);
    until(|| rigs.iter().all(|rig| rig.stage.trouble().is_none())).await;
    let next = rigs[0].commit(&first).await;
    assert_eq!(rigs[1].poll(&next).await.report().finding, Finding::NotModified);
}
