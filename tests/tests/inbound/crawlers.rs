//! Outside crawlers.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Item, Output, Page, Shinchaku, Site, Way, both_ways, eventually, project};

use crate::{add, edit, items, text, titles, token};

async fn external(shinchaku: &Shinchaku, url: &str) -> String {
    add(shinchaku, json!({"url": url, "external": true})).await
}

async fn take(shinchaku: &Shinchaku, limit: u32) -> Vec<Value> {
    serde_json::from_value(shinchaku.post("/api/v1/leases", &json!({"limit": limit})).await["items"].take()).unwrap()
}

/// Asks for a poll ahead of the schedule, and takes its lease.
async fn take_now(shinchaku: &Shinchaku, id: &str) -> Value {
    shinchaku.post(&format!("/api/v1/sources/{id}/poll"), &json!({})).await;
    take(shinchaku, 1).await.remove(0)
}

async fn hand_back(shinchaku: &Shinchaku, lease: &Value, query: &str, headers: &[(&str, &str)], page: Page) -> Answer {
    let request = shinchaku.request(Method::POST, &format!("/api/v1/leases/{}?{query}", text(&lease["lease"])));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    Answer::to(request.body(page.body().clone())).await
}

fn news(numbers: std::ops::Range<usize>) -> Page {
    Page::rss(&Item::several("news", numbers))
}

async fn the_example_crawler_reads_feeds_and_sitemap_indexes_and_reports_failures(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    site.put("/moved/feed", Page::rss(&[Item { link: Some("a".into()), ..Item::new("a") }]).tagged());
    let feed = external(&shinchaku, &site.put("/feed", Page::redirect(302, "/moved/feed"))).await;
    let child = site.put("/child.xml", Page::sitemap(&[Item::at(&site.url("/page"))]).gzipped());
    let index = external(&shinchaku, &site.put("/sitemap.xml", Page::sitemap_index(&[Item::at(&child)]))).await;
    let missing = external(&shinchaku, &site.url("/missing")).await;
    let unanswered = external(&shinchaku, &site.url("/feed").replace("http:", "https:")).await;
    let secret = token(&shinchaku, "crawl", None).await;
    let crawl = async || {
        let mut command = Command::new("python3");
        command.arg(project().join("examples/crawler.py")).env("CRAWLER_PAUSE", "0").env("no_proxy", "*");
        command.env("SHINCHAKU_SERVER", shinchaku.url().unwrap()).env("SHINCHAKU_TOKEN", &secret);
        let output = Output::of(command).await;
        assert_eq!(output.status, Some(0), "{output:?}");
    };
    let last = async |id: &str| shinchaku.get(&format!("/api/v1/sources/{id}")).await["last_poll"].take();

    crawl().await;
    let links: Vec<_> = items(&shinchaku, "/entries").await.iter().map(|entry| entry["link"].clone()).collect();
    assert_eq!(links, [site.url("/moved/a"), site.url("/page")]);
    assert_eq!(last(&index).await["new"], 1);
    assert_eq!(last(&missing).await["reason"], "http_status");
    assert_eq!(last(&unanswered).await["reason"], "connection");

    shinchaku.post(&format!("/api/v1/sources/{feed}/poll"), &json!({})).await;
    crawl().await;
    assert_eq!(last(&feed).await["reason"], "not_modified");
    assert!(site.log().iter().all(|request| request.header("user-agent").unwrap().starts_with("Python")));
}

async fn a_source_is_leased_once_without_its_secrets_and_a_repeat_changes_nothing(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.url("/feed").replace("://", "://me:hunter2@");
    add(&shinchaku, json!({"url": url, "external": true, "headers": ["X-Key: hunter2"]})).await;
    let paused = external(&shinchaku, &site.url("/paused")).await;
    edit(&shinchaku, &paused, json!({"paused": true})).await;
    external(&shinchaku, &site.url("/second")).await;
    add(&shinchaku, json!({"url": site.url("/ours"), "no_fetch": true})).await;

    let leases = take(&shinchaku, 1).await;
    assert_eq!((leases.len(), text(&leases[0]["url"])), (1, &*site.url("/feed")));
    assert!(!leases[0].to_string().contains("hunter2"));
    assert_eq!(
        take(&shinchaku, 10).await.iter().map(|lease| text(&lease["url"])).collect::<Vec<_>>(),
        [site.url("/second")]
    );
    assert!(take(&shinchaku, 10).await.is_empty());

    for query in ["status=99", "status=many", "reason=same_body", "url=ftp://a.example/"] {
        assert_eq!(hand_back(&shinchaku, &leases[0], query, &[], news(0..2)).await.status, 400, "{query}");
    }
    assert_eq!(hand_back(&shinchaku, &json!({"lease": "AAAA"}), "", &[], news(0..2)).await.status, 404);
    let first = hand_back(&shinchaku, &leases[0], "status=200", &[], news(0..2)).await.json();
    assert_eq!((&first["outcome"], &first["new"], &first["pushed"]), (&json!("new"), &json!(2), &json!(false)));
    assert_eq!(hand_back(&shinchaku, &leases[0], "status=200", &[], news(0..2)).await.json(), first);
    assert_eq!(titles(&shinchaku).await.len(), 2);

    // A crawler that fetched again before it repeated itself has seen more.
    assert_eq!(hand_back(&shinchaku, &leases[0], "status=200", &[], news(0..3)).await.json()["new"], 1);
    assert_eq!(hand_back(&shinchaku, &leases[0], "status=200", &[], news(0..3)).await.json(), first);
    assert_eq!(titles(&shinchaku).await.len(), 3);
}

async fn validators_follow_good_documents_only(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let id = external(&shinchaku, &site.url("/feed")).await;
    for (given, status, etag, page, reason) in [
        (None, 304, "\"0\"", Page::empty(304), Some("http_status")),
        (None, 200, "\"1\"", news(0..2), None),
        (Some("\"1\""), 304, "\"1\"", Page::empty(304), Some("not_modified")),
        (Some("\"1\""), 500, "\"error\"", news(0..9), Some("http_status")),
        (Some("\"1\""), 200, "\"wall\"", Page::html("<html><body>Closed</body></html>"), Some("not_a_feed")),
        (None, 200, "\"2\"", news(0..2), Some("same_entries")),
        (Some("\"2\""), 410, "\"gone\"", Page::empty(410), Some("gone")),
    ] {
        let lease = take_now(&shinchaku, &id).await;
        assert_eq!(lease["etag"].as_str(), given, "before {status} {etag}");
        let poll = hand_back(&shinchaku, &lease, &format!("status={status}"), &[("etag", etag)], page).await.json();
        assert_eq!((poll["reason"].as_str(), &poll["status"]), (reason, &json!(status)), "{poll}");
    }
    assert_eq!(titles(&shinchaku).await.len(), 2);
    assert_eq!(shinchaku.get(&format!("/api/v1/sources/{id}")).await["paused"], true);
}

async fn retry_after_holds_for_the_whole_host(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let id = external(&shinchaku, &site.url("/first")).await;
    let lease = take(&shinchaku, 1).await.remove(0);
    let poll = hand_back(&shinchaku, &lease, "status=429", &[("retry-after", "3600")], Page::empty(429)).await.json();
    assert_eq!(poll["reason"], "rate_limited");

    external(&shinchaku, &site.url("/second")).await;
    external(&shinchaku, &other.url("/feed")).await;
    let asked = shinchaku.post(&format!("/api/v1/sources/{id}/poll"), &json!({})).await;
    assert_eq!(
        take(&shinchaku, 1).await.iter().map(|lease| text(&lease["url"])).collect::<Vec<_>>(),
        [other.url("/feed")]
    );
    assert_eq!(shinchaku.get(&format!("/api/v1/polls/{}", text(&asked["id"]))).await["reason"], "rate_limited");
}

async fn a_lease_that_runs_out_comes_back_and_its_late_body_still_counts(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("LEASE", "1s"), Site::new());
    shinchaku.up().await;
    external(&shinchaku, &site.url("/feed")).await;
    let lost = take(&shinchaku, 1).await.remove(0);
    eventually("the source is leased again", async || !take(&shinchaku, 1).await.is_empty()).await;
    let poll = hand_back(&shinchaku, &lost, "status=200", &[], news(0..2)).await.json();
    assert_eq!((&poll["reason"], &poll["new"]), (&json!("lost"), &json!(2)));
    assert_eq!(titles(&shinchaku).await.len(), 2);
}

async fn jobs_that_wait_for_a_crawler_go_to_our_fetchers_when_the_source_does(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let index = Page::sitemap_index(&[Item::at(&site.put("/child.xml", Page::sitemap(&[Item::at(&site.url("/a"))])))]);
    let id = external(&shinchaku, &site.put("/sitemap.xml", index.clone())).await;
    let poll = hand_back(&shinchaku, &take(&shinchaku, 1).await[0], "", &[], index).await.json();
    assert_eq!(poll["done"], false);
    edit(&shinchaku, &id, json!({"external": false})).await;
    let path = format!("/api/v1/polls/{}", text(&poll["id"]));
    eventually("the child is read", async || shinchaku.get(&path).await["done"] == true).await;
    assert_eq!(items(&shinchaku, "/entries").await.len(), 1);
}

both_ways!(
    the_example_crawler_reads_feeds_and_sitemap_indexes_and_reports_failures,
    a_source_is_leased_once_without_its_secrets_and_a_repeat_changes_nothing,
    validators_follow_good_documents_only,
    retry_after_holds_for_the_whole_host,
    a_lease_that_runs_out_comes_back_and_its_late_body_still_counts,
    jobs_that_wait_for_a_crawler_go_to_our_fetchers_when_the_source_does,
);
