//! From a list of feeds to their entries, each stored once.

use std::collections::HashSet;

use serde_json::json;
use shinchaku_shared::message::{Finding, Report};
use shinchaku_shared::queue::{Queue, QueueName};
use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways, eventually, in_time};

use crate::steps::{add_feed, each, has, import, mentions, news, polls_on_record, text};

/// Feeds of three formats, half of them with an `ETag`.
fn feed(number: usize, items: usize) -> Page {
    let format = [Page::rss, Page::atom, Page::json_feed][number % 3];
    let page = format(&Item::several(&format!("feed{number}"), 0..items));
    if number.is_multiple_of(2) { page.tagged() } else { page.gzipped() }
}

async fn imported_feeds_are_polled_unasked_and_each_entry_is_stored_once(way: Way) {
    let (shinchaku, sites) = (Shinchaku::start(way).await, [1, 2, 3, 4].map(Site::on_host));
    let urls: Vec<_> = (0..200).map(|number| sites[number % 4].put(&format!("/{number}"), feed(number, 5))).collect();
    import(&shinchaku, &urls).await;
    let first = polls_on_record(&shinchaku, 200).await;
    assert_eq!(first.len(), 200);
    first.iter().for_each(|poll| has(poll, json!({"outcome": "new", "status": 200, "items": 5, "new": 5})));

    // A receipt may be overtaken by the next job, which costs a reading and nothing else.
    eventually("a round ends before the parser", async || {
        let round = shinchaku.records(&["poll", "--all"]).await;
        round.iter().for_each(|poll| has(poll, json!({"outcome": "unchanged", "items": 5, "new": 0})));
        let count = |reason| round.iter().filter(|poll| poll["reason"] == reason).count();
        (count("not_modified"), count("same_body")) == (100, 100)
    })
    .await;

    sites[0].put("/8", feed(8, 7));
    let third = shinchaku.records(&["poll", "--all"]).await;
    let changed: Vec<_> = third.iter().filter(|poll| poll["outcome"] != "unchanged").collect();
    assert_eq!(changed.len(), 1);
    has(changed[0], json!({"url": urls[8], "outcome": "new", "items": 7, "new": 2}));
    let entries = shinchaku.records(&["entries"]).await;
    assert_eq!((entries.len(), each(&entries, "id").iter().collect::<HashSet<_>>().len()), (1002, 1002));
    assert_eq!(entries.iter().filter(|entry| entry["initial"] == false).count(), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn only_the_added_items_reach_the_updater() {
    let (shinchaku, site) = (Shinchaku::start(Way::Cluster).await, Site::new());
    let feed = add_feed(&shinchaku, &site.put("/feed", news(0..20))).await;
    eventually("the cache has the feed", async || feed.poll().await["reason"] == "not_modified").await;
    let queue = Queue::connect(&shinchaku.slot().amqp_url, "test").unwrap();
    shinchaku.terminate(Role::Parser).await;
    site.put("/feed", news(0..22));
    shinchaku.post(&format!("/api/v1/sources/{}/poll", feed.id), &json!({})).await;
    eventually("the document waits", async || queue.depth(QueueName::Documents).await == Some(1)).await;
    shinchaku.terminate(Role::Updater).await;
    shinchaku.add(Role::Parser).await;
    let (report, _) = in_time("the report comes", queue.inbox::<Report>(1).next()).await;
    let Finding::Read(reading) = report.finding else { panic!("{report:?}") };
    assert_eq!((reading.items.len(), reading.dropped.len()), (2, 20));
}

#[tokio::test]
async fn a_command_with_no_server_polls_what_is_due_and_keeps_its_cache() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    import(&shinchaku, &[site.put("/feed", news(0..3))]).await;
    assert!(site.log().is_empty(), "an import fetches nothing");
    has(&shinchaku.record(&["poll"]).await, json!({"new": 3}));
    assert!(shinchaku.records(&["poll"]).await.is_empty());
    has(&shinchaku.record(&["poll", "--all"]).await, json!({"reason": "not_modified"}));
}

async fn an_entry_is_sanitized_and_keeps_its_cursor_through_an_edit_and_a_new_id(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let content = Some("<p onclick='x()'>See <a href='/more'>more</a></p><script>x()</script>".into());
    let mut item = Item { link: Some("/one".into()), content, ..Item::new("one") };
    let page = Page::rss(std::slice::from_ref(&item)).header("content-type", "text/html");
    let feed = add_feed(&shinchaku, &site.put("/feed", page.clone())).await;
    has(
        feed.first_poll(),
        json!({"outcome": "new", "root": "rss", "content_type": "text/html", "bytes": page.body().len()}),
    );
    mentions(&feed.first_poll()["warnings"], "text/html");
    let stored = feed.entries().await.remove(0);
    let html = text(&stored["summary"]);
    assert!(html.contains(&site.url("/more")) && !html.contains("x()"), "{html}");
    has(&stored, json!({"link": site.url("/one"), "published": null, "revision": 1}));

    for (id, title, outcome) in [("one", "Corrected", "updated"), ("regenerated", "Corrected", "unchanged")] {
        (item.id, item.title) = (Some(id.into()), Some(title.into()));
        site.put("/feed", Page::rss(std::slice::from_ref(&item)));
        has(&feed.poll().await, json!({"outcome": outcome, "new": 0}));
    }
    has(&shinchaku.record(&["entries"]).await, json!({"cursor": stored["cursor"], "title": item.title, "revision": 2}));
}

both_ways!(
    imported_feeds_are_polled_unasked_and_each_entry_is_stored_once,
    an_entry_is_sanitized_and_keeps_its_cursor_through_an_edit_and_a_new_id
);
