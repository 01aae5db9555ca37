//! What lies between a site and its document: TLS, HTTP/2 and compression.

use std::io::Read;

use axum::http::Version;
use serde_json::json;
use shinchaku_tests::{Page, Relay, Shinchaku, Site, Way, both_ways};

use crate::steps::{add_feed, has, mentions, news};

fn encoded(page: &Page, coding: &str) -> Page {
    let (plain, mut body) = (&page.body()[..], Vec::new());
    match coding {
        "gzip" => flate2::read::GzEncoder::new(plain, flate2::Compression::fast()).read_to_end(&mut body),
        "br" => brotli::CompressorReader::new(plain, 4096, 1, 20).read_to_end(&mut body),
        _ => zstd::stream::read::Encoder::new(plain, 1).unwrap().read_to_end(&mut body),
    }
    .unwrap();
    Page::new("application/xml", body).header("content-encoding", coding)
}

async fn each_compression_is_asked_for_read_and_held_to_the_limit(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("MAX_DOCUMENT", "64KiB"), Site::new());
    shinchaku.up().await;
    let feed = add_feed(&shinchaku, &site.put("/feed", news([0]))).await;
    for (coding, items) in [("gzip", 2), ("br", 3), ("zstd", 4)] {
        assert!(site.requests("/feed")[0].header("accept-encoding").unwrap().contains(coding));
        site.put("/feed", encoded(&news(0..items), coding));
        has(&feed.poll().await, json!({"outcome": "new", "new": 1, "items": items}));
        site.put("/feed", encoded(&news(0..2000), coding));
        has(&feed.poll().await, json!({"reason": "too_large"}));
        site.put("/feed", Page::xml("Not compressed at all").header("content-encoding", coding));
        has(&feed.poll().await, json!({"outcome": "failed"}));
    }
}

async fn https_speaks_http2_and_an_unknown_certificate_is_a_failure(way: Way) {
    let site = Site::new();
    let url = site.put("/feed", news(0..2));
    let ((known, certificate), (unknown, _)) = (Relay::tls_to(&url).await, Relay::tls_to(&url).await);
    let shinchaku = Shinchaku::new(way).await.trusting(&certificate);
    shinchaku.up().await;
    has(add_feed(&shinchaku, &known.url).await.first_poll(), json!({"new": 2}));
    let refused = add_feed(&shinchaku, &unknown.url).await;
    has(refused.first_poll(), json!({"outcome": "failed", "reason": "tls", "robots": {"decision": "unreachable"}}));
    mentions(&refused.first_poll()["message"], "certificate");
    assert_eq!(site.requests("/feed").iter().map(|request| request.version).collect::<Vec<_>>(), [Version::HTTP_2]);
}

both_ways!(
    each_compression_is_asked_for_read_and_held_to_the_limit,
    https_speaks_http2_and_an_unknown_certificate_is_a_failure
);
