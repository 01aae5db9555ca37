//! Managing sources, and what bad input is told.

use serde_json::json;
use shinchaku_tests::{Output, Relay, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, each, has, mentions, news, refusal};

async fn a_source_is_added_once_edited_paused_and_removed_with_its_entries(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.put("/feed", news(0..2));
    let feed = add(&shinchaku, &url, &["--tag", "a", "--tag", "b"]).await;
    has(&feed.added, json!({"kind": "feed", "name": "News", "tags": ["a", "b"]}));
    assert_eq!(add(&shinchaku, &url, &[]).await.id, feed.id);
    mentions(&refusal(&shinchaku, &["add", &url, "--tag", "c"]).await, "shinchaku edit");
    has(
        &shinchaku.record(&["edit", &url, "--name", "新着", "--tag", "c"]).await,
        json!({"name": "新着", "tags": ["c"]}),
    );

    has(&shinchaku.record(&["pause", "新着"]).await, json!({"paused": true, "next_poll": null}));
    assert!(shinchaku.records(&["poll", "--all"]).await.is_empty());
    site.put("/feed", news(0..3));
    has(&feed.run("resume", &[]).await, json!({"paused": false}));
    feed.poll().await;
    assert_eq!(feed.entries().await.len(), 3);

    feed.run("remove", &[]).await;
    has(&shinchaku.record(&["status"]).await, json!({"sources": 0, "entries": 0}));
    assert!(shinchaku.records(&["log"]).await.is_empty());
    let again = add(&shinchaku, &url, &[]).await;
    assert_ne!(again.id, feed.id);
    has(again.first_poll(), json!({"new": 3}));
}

async fn bad_input_names_its_cause_and_changes_nothing(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let (one, two) = (site.put("/one", news(0..1)), site.put("/two", news(0..1)));
    let (feed, _) = (add(&shinchaku, &one, &[]).await, add(&shinchaku, &two, &[]).await);
    let before = shinchaku.records(&["sources"]).await;
    let (mistyped, missing, page) =
        (one.replace("http", "htp"), site.url("/on"), shinchaku.file("page.html", "<html><p>Hello</html>"));
    for (arguments, words) in [
        (&["add", &mistyped][..], "only http and https"),
        (&["add", &missing], "404"),
        (&["edit", &feed.id, "--every", "5s"], "1m"),
        (&["edit", &feed.id, "--header", "no colon"], "Name: value"),
        (&["edit", &feed.id, "--url", &two], "watches that already"),
        (&["poll", "nobody"], "shinchaku sources"),
        (&["pause", "News"], "several sources"),
        (&["import", &page], "HTML"),
        (&["import", "absent.opml"], "absent.opml"),
        (&["entries", "--after", "banana"], "banana"),
    ] {
        mentions(&refusal(&shinchaku, arguments).await["message"], words);
    }
    for option in [["--select", "ul >"], ["--time-zone", "Mars/Olympus"], ["--every", "often"]] {
        let output = shinchaku.run(&["edit", &feed.id, option[0], option[1]]).await;
        assert!(output.status == Some(2) && output.stderr.contains(option[1]), "{output:#?}");
    }
    assert_eq!(shinchaku.records(&["sources"]).await, before);
    assert_eq!(each(&before, "url"), [one, two]);
}

#[tokio::test]
async fn a_port_in_use_is_named_with_the_way_out() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    let output = Output::of(shinchaku.command(&["serve", "--listen", &site.url("").replace("http://", "")])).await;
    assert_eq!(output.status, Some(1));
    assert!(output.stderr.contains("in use") && output.stderr.contains("LISTEN"), "{output:#?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_server_or_a_database_that_is_down_is_named_without_its_password() {
    let site = Site::new();
    let down = Relay::to(&site.url("")).await;
    down.cut();
    let database = down.url.replace("http://", "postgres://me:s3cret@") + "news";
    for (setting, url) in [("SERVER", &down.url), ("DATABASE_URL", &database)] {
        let shinchaku = Shinchaku::new(Way::OneProcess).await.with(setting, url);
        let error = refusal(&shinchaku, &["sources"]).await;
        mentions(&error["message"], &format!("SHINCHAKU_{setting}"));
        assert!(!error.to_string().contains("s3cret"), "{error}");
    }
}

both_ways!(
    a_source_is_added_once_edited_paused_and_removed_with_its_entries,
    bad_input_names_its_cause_and_changes_nothing
);

#[tokio::test]
async fn wrong_usage_exits_with_2_whoever_finds_it_and_an_empty_setting_is_no_mistake() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await;
    for arguments in [
        &["add", "not a URL"][..],
        &["add", "http://127.0.0.1:1/", "--no-fetch", "--every", "5s"],
        &["add", "http://127.0.0.1:1/", "--no-fetch", "--proxy", "ftp://127.0.0.1"],
        &["entries", "--after", "junk"],
        &["notify", "add", "ftp://127.0.0.1/"],
        &["robots", "junk"],
        &["serve", "junk"],
        &["status", "--database-url", "junk"],
    ] {
        assert_eq!(shinchaku.run(arguments).await.status, Some(2), "{arguments:?}");
    }
    let blank = ["SERVER", "PUBLIC_URL", "HOST_DELAY", "RETENTION", "PROXY", "MAX_ITEMS", "DATABASE_URL"];
    let shinchaku = blank.into_iter().fold(shinchaku, |shinchaku, name| shinchaku.with(name, ""));
    assert_eq!(shinchaku.record(&["status"]).await["sources"], 0);
}
