//! Comparing a source with its site.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways, eventually};

use crate::newsroom::{feed, headline, page, rows, told};
use crate::steps::{add, add_feed, has, mentions, put_robots};

async fn a_feed_that_falls_behind_its_page_is_doubtful_until_it_catches_up(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.put("/news/feed", feed(&site, &[5, 9, 14]));
    let source = add(&shinchaku, &site.put("/news/", page(&rows(&[5, 9, 14, 20]))), &[]).await;
    has(&source.added, json!({"url": url, "site": site.url("/news/"), "choice": {"terms": site.url("/terms/")}}));
    shinchaku.record(&["notify", "add", &site.put("/hook", Page::empty(204)), "--on", "problem"]).await;
    has(&source.run("audit", &[]).await, json!({"verdict": "agrees", "new": 1}));
    assert!(told(&shinchaku).await.is_empty());

    site.put("/news/", page(&rows(&[0, 5, 9, 14])));
    for new in [1, 0] {
        has(&shinchaku.records_with(1, &["audit", "--all"]).await[0], json!({"verdict": "behind", "new": new}));
    }
    has(&source.source().await, json!({"doubt": {"reason": "behind"}, "last_poll": {"kind": "poll"}}));
    has(&shinchaku.record(&["status"]).await["attention"][0], json!({"state": "doubtful"}));
    has(&source.run("repair", &[]).await["proposals"][0], json!({"kind": "page", "url": site.url("/news/")}));

    site.put("/news/feed", feed(&site, &[0, 5, 9]));
    has(&source.poll().await, json!({"new": 0}));
    assert_eq!((source.state().await, told(&shinchaku).await), ("new".into(), vec![headline(0)]));
    eventually("the doubt and its end are told", async || site.requests("/hook").len() == 2).await;
}

async fn a_feed_that_was_named_learns_its_site_and_is_behind_only_if_abandoned(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    site.put("/news/", page(&rows(&[3, 4, 5, 6, 7, 8])));
    let category = add_feed(&shinchaku, &site.put("/category", feed(&site, &[4, 7, 30]))).await;
    has(&category.run("audit", &[]).await, json!({"verdict": "unchecked", "new": 0}));
    has(&category.source().await, json!({"site": site.url("/news/"), "doubt": null}));

    let abandoned = add_feed(&shinchaku, &site.put("/old", feed(&site, &[700, 710]))).await;
    has(&shinchaku.records_with(1, &["audit", &abandoned.id]).await[0], json!({"verdict": "behind", "new": 6}));
    assert!(told(&shinchaku).await.is_empty());
    has(&abandoned.run("edit", &["--trust"]).await, json!({"doubt": null}));
    shinchaku.records_with(1, &["audit", &abandoned.id]).await;
    assert_eq!(abandoned.state().await, "quiet");
}

#[tokio::test]
async fn an_audit_keeps_to_robots_txt_and_its_failure_raises_no_doubt() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    put_robots(&site, "Disallow: /news/");
    let source = add_feed(&shinchaku, &site.put("/feed", feed(&site, &[1, 2]))).await;
    let audit = source.run("audit", &[]).await;
    has(&audit, json!({"verdict": "unchecked"}));
    mentions(&audit["message"], "robots.txt");
    assert_eq!((source.state().await.as_str(), site.requests("/news/").len()), ("quiet", 0));
}

#[tokio::test]
async fn a_poll_follows_a_new_year_a_later_page_and_a_declared_move() {
    let notice = "<p>This page has moved. Please see <a href='/press/'>our new newsroom</a>.</p>";
    for (from, to, link, before, after) in [
        ("/2031/", "/2032/", "<p><a href='/2032/'>2032</a></p>", [5, 9, 14], &[0][..]),
        ("/board/", "/board/2", "<p><a rel=next href='/board/2'>Next</a></p>", [14, 9, 5], &[0]),
        ("/news/", "/press/", notice, [5, 9, 14], &[0, 5, 9]),
    ] {
        // Each command works in-process, as under cron.
        let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
        let source = add(&shinchaku, &site.put(from, page(&rows(&before))), &["--kind", "page"]).await;
        site.put(from, page(&format!("{link}{}", rows(&before))));
        site.put(to, page(&rows(after)));
        source.poll().await;
        let moved = shinchaku.record(&["sources"]).await;
        has(&moved, json!({"url": site.url(to), "doubt": null}));
        mentions(&moved["last_audit"]["message"], "watched from now on");
        has(&source.poll().await, json!({"outcome": "unchanged", "gap": null}));
        assert_eq!(told(&shinchaku).await, [headline(0)], "{to}");
    }
}

#[tokio::test]
async fn a_move_that_cannot_be_followed_is_a_doubt() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let url = site.put("/news/", page(&rows(&[5, 9, 14])));
    let source = add(&shinchaku, &url, &["--kind", "page"]).await;
    site.put("/news/", page(&format!("<p>This page has moved to <a href='/gone/'>here</a>.</p>{}", rows(&[5, 9, 14]))));
    source.poll().await;
    has(&source.source().await, json!({"url": url, "doubt": {"reason": "moved"}}));
}

#[tokio::test]
async fn a_sitemap_that_is_no_longer_written_is_behind_the_newsroom_of_its_site() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let urls = [5, 9, 14].map(|age| Item::at(&site.url(&format!("/news/{age}.html"))));
    site.put("/", Page::html("<html><body><nav><a href='/news/'>News</a></nav><p>Welcome</p></body></html>"));
    site.put("/news/", page(&rows(&[0, 5, 9, 14])));
    let source = add(&shinchaku, &site.put("/sitemap.xml", Page::sitemap(&urls)), &[]).await;
    has(&shinchaku.records_with(1, &["audit", &source.id]).await[0], json!({"verdict": "behind", "new": 1}));
    assert_eq!(told(&shinchaku).await, [headline(0)]);
}

both_ways!(
    a_feed_that_falls_behind_its_page_is_doubtful_until_it_catches_up,
    a_feed_that_was_named_learns_its_site_and_is_behind_only_if_abandoned
);
