//! `skipped`.

use serde_json::{Value, json};
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::full_text::put_sitemap;
use crate::steps::{Watched, add, each, has, mentions, put_robots, time};

async fn skipped(shinchaku: &Shinchaku, source: &Watched<'_>) -> Vec<Value> {
    shinchaku.records(&["skipped", &source.id]).await
}

async fn a_url_that_is_left_out_is_on_record_with_the_robots_txt_that_decided(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("ROBOTS_TTL", "1ms"), Site::new());
    shinchaku.up().await;
    put_robots(&site, "Disallow: /private/");
    let (private, foreign) = (site.url("/private/1"), "https://elsewhere.example/1");
    let items = [Item::at(&site.url("/1")), Item::at(&private), Item::at(foreign)];
    let source = add(&shinchaku, &site.put("/sitemap.xml", Page::sitemap(&items)), &["--kind", "sitemap"]).await;
    let records = skipped(&shinchaku, &source).await;
    assert_eq!(each(&records, "url"), [&private, foreign]);
    has(&records[0], json!({"reason": "robots", "rule": "Disallow: /private/", "line": 2}));
    has(&records[1], json!({"reason": "host", "rule": null}));

    // The record stays when the rule is lifted, and so does the file that had the rule.
    put_robots(&site, "Disallow:");
    source.poll().await;
    assert_eq!(source.entries().await.len(), 2);
    let record = source.run("skipped", &[&private]).await;
    has(&record, json!({"reason": "robots", "first_seen": records[0]["first_seen"]}));
    mentions(&record["robots_file"]["text"], "Disallow: /private/");
    assert!(time(&source.run("skipped", &[foreign]).await["last_seen"]) >= time(&record["last_seen"]));
}

async fn a_url_has_left_only_when_no_sitemap_of_the_source_lists_it(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let first = Item::at(&put_sitemap(&site, &["/stays", "/moves", "/goes"]));
    let second = Item::at(&site.put("/second.xml", Page::sitemap(&[Item::at(&site.url("/other"))])));
    let index = site.put("/index.xml", Page::sitemap_index(&[first.clone(), second]));
    let source = add(&shinchaku, &index, &["--kind", "sitemap"]).await;
    assert!(skipped(&shinchaku, &source).await.is_empty());

    put_sitemap(&site, &["/stays"]);
    site.put("/second.xml", Page::sitemap(&[Item::at(&site.url("/moves")), Item::at(&site.url("/other"))]));
    source.poll().await;
    has(&source.run("skipped", &[]).await, json!({"url": site.url("/goes"), "reason": "removed"}));

    site.put("/second.xml", Page::empty(500));
    source.poll().await;
    assert_eq!(skipped(&shinchaku, &source).await.len(), 1, "a sitemap that fails removes nothing");

    site.put("/index.xml", Page::sitemap_index(&[first]));
    put_sitemap(&site, &["/stays", "/goes"]);
    source.poll().await;
    let records = skipped(&shinchaku, &source).await;
    let mut urls = each(&records, "url");
    urls.sort_unstable();
    assert_eq!(urls, ["/moves", "/other", "/second.xml"].map(|path| site.url(path)));
}

both_ways!(
    a_url_that_is_left_out_is_on_record_with_the_robots_txt_that_decided,
    a_url_has_left_only_when_no_sitemap_of_the_source_lists_it,
);
