//! Sitemaps and their indexes, as a source and through `shinchaku sitemap`.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{Watched, add, each, has, mentions, put_robots};

/// Paths of a site, each with its `lastmod` as a day of 2020 unless that is blank.
fn listing(site: &Site, paths: &[(&str, &str)]) -> Vec<Item> {
    let item = |(path, day): &(&str, &str)| match Item::at(&site.url(path)) {
        item if day.is_empty() => item,
        item => item.dated(&format!("2020-{day}T00:00:00Z")),
    };
    paths.iter().map(item).collect()
}

fn put_urls(site: &Site, path: &str, urls: &[(&str, &str)]) -> String {
    site.put(path, Page::sitemap(&listing(site, urls)).tagged())
}

fn put_index(site: &Site, path: &str, children: &[(&str, &str)]) -> String {
    site.put(path, Page::sitemap_index(&listing(site, children)).tagged())
}

async fn add_sitemap<'a>(shinchaku: &'a Shinchaku, url: &str) -> Watched<'a> {
    add(shinchaku, url, &["--kind", "sitemap"]).await
}

async fn the_command_passes_over_what_is_old_and_names_what_robots_txt_disallows(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let index = put_index(&site, "/index.xml", &[("/september.xml", "09-30"), ("/october.xml", "10-20")]);
    put_robots(
        &site,
        &format!("Disallow: /private/\nAllow: /private/public-note.html\nDisallow: /search\nSitemap: {index}"),
    );
    let kept = ["/docs/a.html", "/private/public-note.html"];
    let urls = [
        (kept[0], "10-02"),
        ("/private/secret.html", "10-02"),
        (kept[1], ""),
        ("/search?q=x", "10-02"),
        ("/docs/b.html", "08-15"),
    ];
    put_urls(&site, "/october.xml", &urls);
    let output = shinchaku.run(&["sitemap", &site.url(""), "--since", "2020-10-01"]).await;
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), kept.map(|path| site.url(path)));
    assert!(output.stderr.contains(&format!("skip(robots): {}", site.url("/search?q=x"))));
    assert_eq!((output.status, output.stderr.lines().last()), (Some(0), Some("kept=2 skipped=2")));
    assert!(site.requests("/september.xml").is_empty());

    put_urls(&site, "/september.xml", &[]);
    has(add_sitemap(&shinchaku, &site.url("/")).await.first_poll(), json!({"items": 3, "new": 3, "skipped": 2}));
    site.put("/robots.txt", Page::empty(500));
    assert_eq!(shinchaku.run(&["sitemap", &site.url("")]).await.status, Some(1));
}

async fn a_new_url_is_an_entry_a_later_lastmod_an_edit_and_a_move_neither(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_urls(&site, "/one.xml", &[("/a", "01-01"), ("/b", "01-01")]);
    put_urls(&site, "/two.xml", &[("/c", "")]);
    let index = |one, two| put_index(&site, "/index.xml", &[("/one.xml", one), ("/two.xml", two)]);
    let source = add_sitemap(&shinchaku, &index("01-01", "01-01")).await;
    has(&source.poll().await, json!({"outcome": "unchanged", "items": 3}));

    put_urls(&site, "/one.xml", &[("/a", "01-02"), ("/b", "01-01"), ("/d", "01-02")]);
    index("01-02", "01-01");
    has(&source.poll().await, json!({"outcome": "new", "new": 1, "updated": 1, "items": 4}));
    assert_eq!(["/one.xml", "/two.xml"].map(|path| site.requests(path).len()), [2, 1]);

    put_urls(&site, "/one.xml", &[("/a", "01-02"), ("/d", "01-02")]);
    put_urls(&site, "/two.xml", &[("/b", "01-01"), ("/c", "")]);
    index("01-03", "01-03");
    has(&source.poll().await, json!({"outcome": "unchanged", "items": 4, "gap": null}));
    let initial: Vec<_> = source.entries().await.iter().map(|entry| entry["initial"] == true).collect();
    assert_eq!(initial, [true, true, true, false]);
}

async fn a_failed_child_fails_its_source_and_is_tried_again_behind_an_unchanged_index(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_urls(&site, "/good.xml", &[("/a", "")]);
    let source =
        add_sitemap(&shinchaku, &put_index(&site, "/index.xml", &[("/good.xml", "01-01"), ("/bad.xml", "01-01")]))
            .await;
    has(source.first_poll(), json!({"outcome": "failed", "reason": "http_status", "new": 1}));
    mentions(&source.poll().await["message"], "/bad.xml");
    assert_eq!(source.state().await, "failed");
    site.put("/bad.xml", Page::text(site.url("/b")).gzipped());
    has(&source.poll().await, json!({"outcome": "new", "new": 1, "items": 2}));
    assert!(source.entries().await.iter().all(|entry| entry["initial"] == true));
    let children: Vec<_> =
        source.log().await.into_iter().filter(|poll| poll["parent"] == source.first_poll()["id"]).collect();
    assert_eq!(each(&children, "outcome"), ["new", "failed"]);
}

async fn indexes_are_followed_three_deep_and_a_cycle_is_read_once(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    put_index(&site, "/2.xml", &[("/3.xml", "")]);
    put_index(&site, "/3.xml", &[("/1.xml", ""), ("/4.xml", "")]);
    put_urls(&site, "/4.xml", &[("/a", "")]);
    let source = add_sitemap(&shinchaku, &put_index(&site, "/1.xml", &[("/2.xml", "")])).await;
    has(source.first_poll(), json!({"outcome": "new", "new": 1}));
    assert_eq!(site.requests("/1.xml").len(), 1);
    put_index(&site, "/4.xml", &[("/5.xml", "")]);
    for poll in [source.poll().await, source.poll().await] {
        has(&poll, json!({"outcome": "failed", "reason": "too_large"}));
    }
    assert!(site.requests("/5.xml").is_empty());
}

async fn urls_that_were_left_out_block_the_source_until_robots_txt_allows_them(way: Way) {
    let (shinchaku, site) = (Shinchaku::new(way).await.with("ROBOTS_TTL", "0s"), Site::new());
    shinchaku.up().await;
    put_robots(&site, "Disallow: /docs/");
    site.put(
        "/child.xml",
        Page::sitemap(&[Item::at(&site.url("/docs/a")), Item::at("https://other.example/b")]).tagged(),
    );
    let source = add_sitemap(&shinchaku, &put_index(&site, "/index.xml", &[("/child.xml", "01-01")])).await;
    for poll in [source.first_poll(), &source.poll().await] {
        has(poll, json!({"outcome": "blocked", "reason": "all_skipped", "skipped": 2}));
    }
    put_robots(&site, "Allow: /");
    has(&source.poll().await, json!({"outcome": "new", "new": 1, "skipped": 1}));
}

async fn the_past_of_a_site_is_no_news_when_a_source_becomes_a_sitemap(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let source = add(&shinchaku, &site.put("/feed", Page::rss(&[Item::new("one")])), &[]).await;
    put_urls(&site, "/child.xml", &[("/a", ""), ("/b", "")]);
    source.run("edit", &["--kind", "sitemap", "--url", &put_index(&site, "/index.xml", &[("/child.xml", "")])]).await;
    source.poll().await;
    let initial: Vec<_> = source.entries().await.iter().map(|entry| entry["initial"] == true).collect();
    assert_eq!(initial, [true; 3]);
}

async fn gzip_is_known_by_its_bytes_and_news_has_its_title_and_date(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let story = Page::xml(format!(
        "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9' \
         xmlns:n='http://www.google.com/schemas/sitemap-news/0.9'><url><loc>{}</loc><n:news>\
         <n:publication_date>2020-08-04</n:publication_date><n:title>新着</n:title></n:news></url></urlset>",
        site.url("/story")
    ));
    site.put("/news.xml", Page::new("text/xml", story.gzipped().body().clone()));
    let foreign = "http://elsewhere.example/b";
    site.put("/plain.xml.gz", Page::text(format!("{}\n{foreign}\n", site.url("/a"))));
    let index = put_index(&site, "/index.xml", &[("/news.xml", ""), ("/plain.xml.gz", "")]);
    let source = add_sitemap(&shinchaku, &index).await;
    has(source.first_poll(), json!({"new": 2, "skipped": 1}));
    let story = source.entries().await.into_iter().find(|entry| entry["link"] == site.url("/story")).unwrap();
    has(&story, json!({"title": "新着", "published": "2020-08-04T00:00:00Z"}));
    let output = shinchaku.run(&["sitemap", &index]).await;
    assert_eq!(output.stderr, format!("skip(host): {foreign}\nkept=2 skipped=1\n"));
}

both_ways!(
    the_command_passes_over_what_is_old_and_names_what_robots_txt_disallows,
    a_new_url_is_an_entry_a_later_lastmod_an_edit_and_a_move_neither,
    a_failed_child_fails_its_source_and_is_tried_again_behind_an_unchanged_index,
    indexes_are_followed_three_deep_and_a_cycle_is_read_once,
    urls_that_were_left_out_block_the_source_until_robots_txt_allows_them,
    the_past_of_a_site_is_no_news_when_a_source_becomes_a_sitemap,
    gzip_is_known_by_its_bytes_and_news_has_its_title_and_date
);
