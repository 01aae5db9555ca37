//! From one pasted URL to the best way to watch it.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::pages::newsroom;
use crate::steps::{add, each, has, list, mentions, news, put_robots, refusal};

async fn every_way_is_listed_best_first_and_add_stops_at_the_first(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let link = |path| format!("<link rel=alternate type=application/rss+xml href={path}>");
    let head = link("/comments/feed") + &link("/broken") + &link("/linked");
    let page = Page::html(format!("<html><head>{head}</head>{}", newsroom("press", 0..5)));
    let url = site.put("/news/", page.header("link", "</header>; rel=alternate; type=\"application/atom+xml\""));
    let newest = [4, 3].map(|number| Item::at(&site.url(&format!("/news/{number}.html"))));
    for path in ["/comments/feed", "/linked", "/header", "/news/rss.xml", "/index.xml", "/atom.xml"] {
        site.put(path, Page::rss(&newest));
    }
    site.put("/feed", Page::html("<html><p>A designed page</html>"));
    let sitemap = site.put("/map.xml", Page::sitemap(&newest));
    put_robots(&site, &format!("Disallow: /atom.xml\nSitemap: {sitemap}"));

    has(&add(&shinchaku, &url, &[]).await.added, json!({"url": site.url("/linked"), "last_poll": {"new": 2}}));
    assert!(site.requests("/news/rss.xml").is_empty());

    let found = shinchaku.post("/api/v1/discover", &json!({"url": url})).await;
    let (candidates, tried) = (list(&found["candidates"]), list(&found["tried"]));
    let paths = ["/linked", "/header", "/news/rss.xml", "/index.xml", "/news/", "/map.xml", "/comments/feed"];
    assert_eq!(each(candidates, "url"), paths.map(|path| site.url(path)));
    assert_eq!(each(candidates, "via"), ["link", "link_header", "path", "path", "list", "robots", "link"]);
    let designed = tried.iter().find(|tried| tried["url"] == site.url("/feed")).unwrap();
    has(designed, json!({"status": 200, "bytes": 31, "verdict": "an HTML page, not a feed"}));
    let printed = shinchaku.record(&["discover", &url]).await;
    for field in ["url", "via", "kind", "reason"] {
        assert_eq!(each(list(&printed["candidates"]), field), each(candidates, field));
    }
    assert!(site.requests("/atom.xml").is_empty());
}

async fn a_site_without_a_feed_is_watched_by_its_sitemap(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let url = site.put("/", Page::html("<html><p>Welcome</html>"));
    let error = refusal(&shinchaku, &["add", &url]).await;
    mentions(&error["message"], "not found by these checks");
    assert!(shinchaku.records(&["sources"]).await.is_empty());
    let sitemap = site.put("/sitemap.xml", Page::sitemap(&[Item::at(&site.url("/a"))]));
    has(&add(&shinchaku, &url, &[]).await.added, json!({"kind": "sitemap", "url": sitemap, "last_poll": {"new": 1}}));
}

async fn a_mistyped_address_does_not_become_another_feed_of_its_site(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    site.put("/feed", news(0..2));
    let error = refusal(&shinchaku, &["add", &site.url("/sprots/feed")]).await;
    has(&error, json!({"reason": "http_status"}));
    mentions(&error["message"], "shinchaku discover");
    assert!(site.requests("/feed").is_empty());
}

both_ways!(
    every_way_is_listed_best_first_and_add_stops_at_the_first,
    a_site_without_a_feed_is_watched_by_its_sitemap,
    a_mistyped_address_does_not_become_another_feed_of_its_site
);
