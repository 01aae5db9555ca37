//! What a poll finds, and how the cache saves work.

use std::io::Write;

use shinchaku_fetcher::Cache;
use shinchaku_shared::ids::{Digest, Stamp};
use shinchaku_shared::message::{Control, Finding, Job, Validators};
use shinchaku_shared::outcome::{Blame, Reason};
use shinchaku_shared::time::Time;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::rig::{Rig, job};
use crate::site::{FEED, Site, listener, reply};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn validators_go_back_exactly_but_only_under_their_stamp() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let url = site.serve("/feed", reply(200, FEED).with("etag", "W/\"a\"").with("last-modified", "yesterday"));
    let mut next = rig.commit(&job(&url)).await;
    assert_eq!(rig.poll(&next).await.report().finding, Finding::NotModified);
    assert_eq!(site.header("if-modified-since").unwrap(), "yesterday");

    next.ticket.stamp = Some(Stamp(1));
    assert_eq!(rig.poll(&next).await.document().seen, []);
    assert_eq!(site.header("if-none-match"), None);
}

#[tokio::test]
async fn the_same_content_ends_the_poll_and_other_content_travels_with_the_seen_set() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let next = rig.commit(&job(&site.serve("/feed", reply(200, FEED)))).await;
    let report = rig.poll(&next).await.report();
    assert_eq!(report.finding, Finding::SameBody { new_validators: false });
    assert_eq!(report.fetch.bytes, Some(FEED.len() as u64));

    site.serve("/feed", reply(200, format!("{FEED}\n<!-- 0.2 s -->")).with("etag", "b"));
    assert_eq!(rig.poll(&next).await.report().finding, Finding::SameBody { new_validators: true });

    // Until a receipt says that it was committed, a changed body is passed on every time.
    site.serve("/feed", reply(200, FEED.replace("One", "Two")));
    for _ in 0..2 {
        assert_eq!(rig.poll(&next).await.document().seen, [Digest(11)]);
    }
}

#[tokio::test]
async fn a_body_is_passed_on_compressed_and_hashed_decompressed() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let feed = FEED.replace("One", &"long ".repeat(100_000));
    let plain = rig.poll(&job(&site.serve("/feed", reply(200, &feed)))).await.document().fetch;
    let mut brotli = Vec::new();
    brotli::CompressorWriter::new(&mut brotli, 4096, 1, 20).write_all(feed.as_bytes()).unwrap();
    let zstd = zstd::encode_all(feed.as_bytes(), 1).unwrap();
    for (coding, bytes) in [("gzip", gzip(feed.as_bytes())), ("br", brotli), ("zstd", zstd)] {
        let url = site.serve("/feed", reply(200, &bytes).with("content-encoding", coding));
        let document = rig.poll(&job(&url)).await.document();
        assert!(site.header("accept-encoding").unwrap().contains(coding));
        assert_eq!(document.body.bytes, bytes);
        assert_eq!((document.fetch.body_hash, document.fetch.bytes), (plain.body_hash, plain.bytes));
    }
}

#[tokio::test]
async fn each_failure_has_its_reason_and_its_evidence_and_no_validators() {
    let (site, mut rig) = (Site::start().await, Rig::start(&["--max-document", "4KiB", "--timeout", "2s"]));
    let challenge = "<html><title>Just a moment...</title><script>window._cf_chl_opt={}</script></html>";
    for (reply, reason, evidence) in [
        (reply(403, "<html><h1>Forbidden</h1></html>"), Reason::HttpStatus, "Forbidden"),
        (reply(403, challenge), Reason::Challenge, "Just a moment"),
        (reply(202, "wait").with("x-amzn-waf-action", "challenge"), Reason::Challenge, "wait"),
        (reply(410, "closed"), Reason::Gone, "closed"),
        (reply(429, "slow down"), Reason::RateLimited, "slow down"),
        (reply(304, ""), Reason::HttpStatus, ""),
        (reply(200, "x".repeat(5000)).endless(), Reason::TooLarge, "xxx"),
        (reply(200, gzip(&[b'y'; 100_000])), Reason::TooLarge, "yyy"),
        (reply(200, &gzip(FEED.as_bytes())[..90]), Reason::Unreadable, "<rss"),
        (reply(200, FEED).endless(), Reason::Timeout, "<rss"),
    ] {
        let (failure, fetch) = rig.poll(&job(&site.serve("/feed", reply.with("etag", "e")))).await.failure();
        assert_eq!(failure.reason, reason, "{failure}");
        assert!(fetch.excerpt.unwrap_or_default().contains(evidence), "{failure}");
        assert_eq!((fetch.validators, fetch.body_hash), (Validators::default(), None));
    }
}

#[tokio::test]
async fn a_large_error_page_is_measured_and_only_its_start_is_kept() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let page = format!("<!DOCTYPE html><p>{}", "Sorry. ".repeat(25_000));
    let (failure, fetch) = rig.poll(&job(&site.serve("/feed", reply(404, &page)))).await.failure();
    assert_eq!((fetch.status, fetch.bytes, failure.root), (Some(404), Some(page.len() as u64), Some("html".into())));
    assert_eq!(fetch.excerpt.unwrap(), page[..2048]);
}

#[tokio::test]
async fn the_next_process_has_the_last_receipts_robots_txt_and_the_pause() {
    let (site, folder) = (Site::start().await, tempfile::tempdir().unwrap());
    let start = || Rig::with(Cache::embedded(folder.path().join("cache")).unwrap(), &["--host-delay", "500ms"]);
    let mut rig = start();
    let next = rig.commit(&job(&site.serve("/feed", reply(200, FEED).with("etag", "a")))).await;
    rig.stop().await;
    assert_eq!(start().poll(&next).await.report().finding, Finding::NotModified);
    assert_eq!(site.paths(), ["/robots.txt", "/feed", "/feed"]);
    assert!(site.shortest_gap().as_millis() >= 495);
}

#[tokio::test]
async fn a_job_past_its_deadline_is_dropped() {
    let (site, mut rig) = (Site::start().await, Rig::start(&[]));
    let mut late = job(&site.serve("/late", reply(200, FEED)));
    late.ticket.deadline = Time(1);
    rig.send(&late).await;
    assert_eq!(rig.poll(&job(&site.serve("/feed", reply(200, FEED)))).await.document().url.path(), "/feed");
    assert_eq!(site.paths(), ["/robots.txt", "/feed"]);
}

#[tokio::test]
async fn the_control_says_whose_fault_it_is_and_is_tried_once_for_many_failures() {
    let (working, silent, mut rig) = (Site::start().await, Site::start().await, Rig::start(&["--timeout", "2s"]));
    let closed: Url = format!("http://{}/", listener().await.local_addr().unwrap()).parse().unwrap();
    for (site, control, blame) in [
        (&working, reply(200, FEED), Blame::Site),
        (&silent, reply(200, FEED).behind(&CancellationToken::new()), Blame::Us),
    ] {
        let Job { url, access, .. } = job(&site.serve("/control", control));
        let failing = Job { control: Some(Control { url, access }), ..job(&closed) };
        for _ in 0..3 {
            let (failure, fetch) = rig.poll(&failing).await.failure();
            assert_eq!((failure.reason, fetch.blame), (Reason::Connection, Some(blame)));
        }
        assert_eq!(site.paths(), ["/robots.txt", "/control"]);
    }
    assert_eq!(rig.poll(&job(&closed)).await.failure().1.blame, None);
}
