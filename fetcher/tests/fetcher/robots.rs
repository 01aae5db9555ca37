//! robots.txt: obeyed on every hop, remembered, and on the record.

use shinchaku_fetcher::Probe;
use shinchaku_shared::message::{Access, Finding, Job, Kind};
use shinchaku_shared::outcome::{Reason, RobotsDecision};

use crate::rig::{Rig, job, settings};
use crate::site::{FEED, Site, redirect, reply};

const RULES: &str = "User-agent: *\nDisallow: /private/\n";

#[tokio::test]
async fn a_disallowed_url_is_never_requested_even_after_a_redirect() {
    let (first, site, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    site.serve("/robots.txt", redirect(301, "/rules"));
    site.serve("/rules", reply(200, RULES));
    let private = site.serve("/private/feed", reply(200, FEED));
    for url in [first.serve("/feed", redirect(302, &private)), private] {
        let (failure, fetch) = rig.poll(&job(&url)).await.failure();
        let verdict = fetch.robots.unwrap();
        assert_eq!((failure.reason, verdict.decision), (Reason::RobotsDisallowed, RobotsDecision::Disallowed));
        assert_eq!(verdict.rule.unwrap(), "Disallow: /private/");
        assert_eq!(verdict.file.unwrap().text.unwrap(), RULES);
    }
    assert_eq!(site.paths(), ["/robots.txt", "/rules"]);
}

#[tokio::test]
async fn a_4xx_means_no_rules_and_a_5xx_means_no_fetching() {
    let (site, broken, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    site.serve("/robots.txt", reply(403, RULES));
    let document = rig.poll(&job(&site.serve("/private/feed", reply(200, FEED)))).await.document();
    assert_eq!(document.fetch.robots.unwrap().decision, RobotsDecision::NoFile);

    broken.serve("/robots.txt", reply(500, ""));
    for _ in 0..2 {
        let (failure, fetch) = rig.poll(&job(&broken.serve("/feed", reply(200, FEED)))).await.failure();
        assert_eq!(failure.reason, Reason::RobotsUnreachable);
        assert_eq!(fetch.robots.unwrap().decision, RobotsDecision::Unreachable);
    }
    assert_eq!(broken.paths(), ["/robots.txt"]);
}

#[tokio::test]
async fn an_override_is_recorded_with_its_reason_and_the_rule() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    site.serve("/robots.txt", reply(200, RULES));
    let mut job = job(&site.serve("/private/map.txt", reply(200, "")));
    (job.access.ignore_robots, job.read_as.kind) = (Some("our own site".into()), Kind::Sitemap);
    let document = rig.poll(&job).await.document();
    let verdict = document.fetch.robots.unwrap();
    assert_eq!((verdict.decision, verdict.note), (RobotsDecision::Overridden, job.access.ignore_robots));
    assert_eq!((verdict.rule.as_deref(), document.robots), (Some("Disallow: /private/"), None));
}

#[tokio::test]
async fn an_override_does_not_follow_a_redirect_to_another_host() {
    let (site, other, mut rig) = (Site::start().await, Site::start().await, Rig::start(&[]));
    other.serve("/robots.txt", reply(200, RULES));
    let mut job = job(&site.serve("/feed", redirect(301, other.serve("/private/feed", reply(200, FEED)))));
    job.access.ignore_robots = Some("our own site".into());
    assert_eq!(rig.poll(&job).await.failure().0.reason, Reason::RobotsDisallowed);
}

#[tokio::test]
async fn under_other_rules_a_sitemap_is_read_afresh() {
    let (site, mut rig) = (Site::start().await, Rig::start(&["--robots-ttl", "0s"]));
    site.serve("/robots.txt", reply(200, RULES));
    let mut first = job(&site.serve("/map.txt", reply(200, "https://example.com/").with("etag", "a")));
    first.read_as.kind = Kind::Sitemap;
    let next: Job = rig.commit(&first).await;
    let report = rig.poll(&next).await.report();
    assert_eq!(report.finding, Finding::NotModified);
    assert_eq!(report.fetch.robots.unwrap().file.unwrap().text, None);

    site.serve("/robots.txt", reply(200, "User-agent: *\n"));
    let document = rig.poll(&next).await.document();
    assert_eq!((document.seen.len(), document.robots.as_deref()), (0, Some("User-agent: *\n")));

    // The updater has the new rules on record, but that document was never committed.
    let robots = document.fetch.robots.unwrap().file.map(|file| file.digest);
    assert_eq!(rig.poll(&Job { robots, ..next }).await.document().fetch.status, Some(200));
}

#[tokio::test]
async fn a_long_file_is_read_up_to_its_last_whole_line() {
    let (site, probe) = (Site::start().await, Probe::new(settings(&["--max-robots", "45"])));
    site.serve("/robots.txt", reply(200, format!("{RULES}Disallow: /search\n")).endless());
    let (url, access) = (site.serve("/feed", reply(200, FEED)), Access::plain(site.base.clone()));
    assert_eq!(probe.robots(&url, &access).await.unwrap().unwrap(), RULES.as_bytes());
    assert_eq!(probe.get(&url, &access).await.unwrap().body, FEED.as_bytes());
}
