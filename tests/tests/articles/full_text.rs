//! `--full-text`.

use std::time::Duration;

use serde_json::{Value, json};
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways, eventually, eventually_some};

use crate::steps::{Watched, add, each, has, list, mentions, news, put_robots, text};

const FILTERED: [&str; 5] = ["--kind", "sitemap", "--full-text", "--include", "recall"];

fn article(title: &str, words: &str) -> Page {
    Page::html(format!("<title>{title} | Maker</title><nav>Menu</nav><h1>{title}</h1><p>2026-03-04</p><p>{words}</p>"))
}

pub(crate) fn put_sitemap(site: &Site, paths: &[&str]) -> String {
    site.put("/sitemap.xml", Page::sitemap(&paths.iter().map(|path| Item::at(&site.url(path))).collect::<Vec<_>>()))
}

/// Adds a webhook on the site, with these options.
pub(crate) async fn notify(shinchaku: &Shinchaku, site: &Site, path: &str, options: &[&str]) {
    shinchaku.record(&[&["notify", "add", &site.put(path, Page::empty(204))], options].concat()).await;
}

/// Waits until a webhook has had this many entries, and returns them.
pub(crate) async fn notified(site: &Site, path: &str, count: usize) -> Vec<Value> {
    let entries = || site.requests(path).iter().flat_map(|sent| list(&sent.json()["entries"]).to_vec()).collect();
    eventually_some("the webhook is called", async || Some(entries()).filter(|all: &Vec<_>| all.len() >= count)).await
}

/// Waits until the article of the entry with this link is in a state, and returns the entry.
async fn entry_when(shinchaku: &Shinchaku, link: &str, state: &str) -> Value {
    let look = async || {
        let entries = shinchaku.records(&["entries", "--filtered"]).await;
        entries.into_iter().find(|entry| entry["link"] == link && entry["article"]["state"] == state)
    };
    eventually_some(&format!("the article {link} is {state}"), look).await
}

async fn add_empty_sitemap<'a>(shinchaku: &'a Shinchaku, site: &Site, options: &[&str]) -> Watched<'a> {
    add(shinchaku, &put_sitemap(site, &[]), options).await
}

async fn filters_searches_and_notifications_see_the_text(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let source = add_empty_sitemap(&shinchaku, &site, &[&FILTERED[..], &["--exclude", "drill"]].concat()).await;
    notify(&shinchaku, &site, "/hook", &[]).await;
    let others = [site.put("/1", article("Prices", "They rise.")), site.put("/2", article("Recall", "Only a drill."))];
    let wanted = site.put("/3", article("About our detergent", "We recall lot K7."));
    put_sitemap(&site, &["/1", "/2", "/3"]);
    let poll = source.poll().await;

    let entry = notified(&site, "/hook", 1).await.remove(0);
    let expected = json!({"state": "read", "reason": null, "url": wanted, "published": "2026-03-04T00:00:00Z"});
    has(&entry, json!({"title": "About our detergent", "matched": true, "article": expected}));
    assert!(text(&entry["article"]["content"]).contains("lot K7") && !entry.to_string().contains("Menu"));
    for other in others {
        has(&entry_when(&shinchaku, &other, "read").await, json!({"matched": false}));
    }
    assert_eq!(shinchaku.records(&["entries", "--search", "k7"]).await, [entry]);
    assert_eq!(source.source().await["last_poll"]["id"], poll["id"]);
    assert_eq!(source.state().await, "new");

    source.run("edit", &["--include", "rise"]).await;
    assert_eq!(each(&source.entries().await, "title"), ["Prices"]);
    source.run("edit", &["--include", &site.url("/1")]).await;
    assert_eq!(each(&source.entries().await, "title"), ["Prices"], "the filter still sees its link");
}

async fn a_reader_that_has_paged_past_an_entry_sees_it_when_its_text_passes(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let link = site.put("/1", Page::empty(503));
    let item = Item { link: Some(link.clone()), ..Item::new("notice") };
    let source = add(&shinchaku, &site.put("/feed", Page::rss(&[])), &["--full-text", "--include", "recall"]).await;
    notify(&shinchaku, &site, "/hook", &["--source", &source.id]).await;
    site.put("/feed", Page::rss(std::slice::from_ref(&item)));
    source.poll().await;
    has(&entry_when(&shinchaku, &link, "failed").await["article"], json!({"reason": "http_status"}));
    let why = source.run("why", &[]).await;
    has(&why["sources"][0], json!({"state": "filtered", "unread": 1}));
    mentions(&why["message"], "could not see the text of 1 entry");
    assert_eq!(why["complete"], false);

    add(&shinchaku, &site.put("/other", news(0..1)), &[]).await;
    let passed = text(&shinchaku.record(&["entries"]).await["cursor"]).to_owned();
    site.put("/1", article("Notice", "We recall lot K7."));
    source.poll().await;
    let entry = entry_when(&shinchaku, &link, "read").await;
    assert_eq!(shinchaku.records(&["entries", "--after", &passed]).await, std::slice::from_ref(&entry));
    assert_eq!(notified(&site, "/hook", 1).await, std::slice::from_ref(&entry));

    // An edit finds the entry under its new cursor, and the filter still sees the text.
    site.put("/feed", Page::rss(&[Item { title: Some("Corrected".into()), ..item }]));
    has(&source.poll().await, json!({"new": 0, "updated": 1}));
    has(&source.entries().await[0], json!({"cursor": entry["cursor"], "title": "Corrected"}));
}

async fn a_rewritten_page_is_read_again_and_announced_if_it_passes_only_now(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let source = add_empty_sitemap(&shinchaku, &site, &FILTERED).await;
    notify(&shinchaku, &site, "/hook", &[]).await;
    let now = jiff::Timestamp::now();
    for (words, date) in [("We are looking into it.", now), ("We recall lot K7.", now + Duration::from_mins(1))] {
        let item = Item { date: Some(date), ..Item::at(&site.put("/1", article("Notice", words))) };
        site.put("/sitemap.xml", Page::sitemap(&[item]));
        source.poll().await;
        entry_when(&shinchaku, &site.url("/1"), "read").await;
    }
    mentions(&notified(&site, "/hook", 1).await[0]["article"]["content"], "lot K7");
}

async fn a_notification_waits_only_so_long_for_its_article(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("ARTICLE_WAIT", "1s").with("TIMEOUT", "5m"), Site::new());
    shinchaku.up().await;
    let source = add_empty_sitemap(&shinchaku, &site, &["--kind", "sitemap", "--full-text"]).await;
    notify(&shinchaku, &site, "/hook", &[]).await;
    site.put("/1", article("Slow", "Late.").delayed(Duration::from_mins(5)));
    put_sitemap(&site, &["/1"]);
    source.poll().await;
    has(&notified(&site, "/hook", 1).await[0], json!({"article": {"state": "pending"}}));
}

async fn robots_txt_binds_articles_and_a_failure_hides_no_entry(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_robots(&site, "Disallow: /private/");
    let item = Item { link: Some(site.url("/private/1")), ..Item::new("one") };
    let source = add(&shinchaku, &site.put("/feed", Page::rss(&[item])), &["--full-text"]).await;
    let entry = entry_when(&shinchaku, &site.url("/private/1"), "failed").await;
    has(&entry, json!({"matched": true, "article": {"reason": "robots_disallowed"}}));
    assert!(site.requests("/private/1").is_empty());
    has(&source.run("skipped", &[]).await, json!({"url": entry["link"], "rule": "Disallow: /private/", "line": 2}));
    has(&source.run("why", &[]).await, json!({"complete": true}));
}

async fn news_goes_before_a_backlog_and_a_pause_stops_both(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let mut paths: Vec<String> = (0..1000).map(|number| format!("/{number}")).collect();
    let publish = |paths: &[String]| {
        paths.iter().for_each(|path| _ = site.put(path, article("Old", "Text.").delayed(Duration::from_millis(20))));
        put_sitemap(&site, &paths.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let source = add(&shinchaku, &publish(&paths), &["--kind", "sitemap", "--full-text", "--backlog", "all"]).await;
    notify(&shinchaku, &site, "/hook", &[]).await;
    paths.push("/news".into());
    publish(&paths);
    source.poll().await;
    has(&notified(&site, "/hook", 1).await[0], json!({"article": {"state": "read"}}));

    source.run("pause", &[]).await;
    let queued = async || shinchaku.record(&["status"]).await["articles_queued"].clone();
    eventually("the jobs that were out have ended", async || queued().await == 0).await;
    assert!(site.log().len() < paths.len());
    source.run("resume", &[]).await;
    eventually("the backlog goes on", async || queued().await != 0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn without_a_server_the_command_fetches_the_newest_articles_and_more_if_asked() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    let item = |day| {
        Item::at(&site.put(&format!("/{day}"), article("Notice", "Text.")))
            .dated(&format!("2020-01-{day:02}T00:00:00Z"))
    };
    let items: Vec<Item> = (1..=25).map(item).collect();
    let children = [("/old.xml", &items[..21]), ("/new.xml", &items[21..])];
    let children = children.map(|(path, items)| Item::at(&site.put(path, Page::sitemap(items))));
    let url = site.put("/sitemap.xml", Page::sitemap_index(&children));
    let read =
        async || shinchaku.records(&["entries"]).await.iter().filter(|it| it["article"]["state"] == "read").count();

    let output = shinchaku.run(&["add", &url, "--kind", "sitemap", "--full-text"]).await;
    assert!(output.stderr.contains("newest 20") && output.stderr.contains("--backlog"), "{output:#?}");
    assert_eq!((read().await, site.requests("/5").len(), site.requests("/6").len()), (20, 0, 1));
    shinchaku.record(&["edit", &url, "--backlog", "all"]).await;
    assert_eq!((read().await, site.requests("/6").len()), (25, 1));
}

both_ways!(
    filters_searches_and_notifications_see_the_text,
    a_reader_that_has_paged_past_an_entry_sees_it_when_its_text_passes,
    a_rewritten_page_is_read_again_and_announced_if_it_passes_only_now,
    a_notification_waits_only_so_long_for_its_article,
    robots_txt_binds_articles_and_a_failure_hides_no_entry,
    news_goes_before_a_backlog_and_a_pause_stops_both,
);
