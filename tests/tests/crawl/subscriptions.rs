//! Import and export.

use serde_json::{Value, json};
use shinchaku_tests::{Shinchaku, Site, Way, both_ways};

use crate::steps::{add, has, list, mentions};

async fn folders_become_tags_and_what_cannot_be_imported_is_listed(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let (one, two) = (site.url("/one"), site.url("/two"));
    let opml = format!(
        "\u{feff}<OPML><body><outline text='Drinks'><outline text='Beer'><outline text='One' XMLURL='{one}'/></outline>\r\n\
         <outline xmlUrl='ftp://127.0.0.1/feed'/></outline></body></OPML>"
    );
    let imported = shinchaku.record(&["import", &shinchaku.file("list.opml", opml)]).await;
    has(&imported, json!({"added": 1, "existing": 0}));
    assert_eq!(list(&imported["rejected"]).len(), 1);
    mentions(&imported["rejected"][0]["cause"], "only http and https");
    has(
        &shinchaku.record(&["sources"]).await,
        json!({"url": one, "name": "One", "tags": ["Drinks", "Beer"], "allow_private": false}),
    );

    let lines = format!("{}\r\n\r\n{}\r\n", one.replace("http://", "feed://"), two.replace("http://", ""));
    has(&shinchaku.record(&["import", &shinchaku.file("list.txt", lines)]).await, json!({"added": 1, "existing": 1}));
    has(&shinchaku.records(&["sources"]).await[1], json!({"url": two}));
}

async fn an_export_imports_as_the_same_sources(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    for (path, options) in [
        ("/feed?a=1&b=2", &["--name", "\"Q&A\" <新着>", "--tag", "a/b"][..]),
        ("/news/", &["--select", "ul > li", "--time-zone", "Asia/Tokyo", "--tag", "x", "--tag", "y"]),
        ("/map.xml", &["--kind", "sitemap", "--every", "2h", "--include", "ビール"]),
    ] {
        add(&shinchaku, &site.url(path), &[options, &["--no-fetch"]].concat()).await;
    }
    let copy = Shinchaku::new(Way::OneProcess).await;
    has(
        &copy.record(&["import", &copy.file("all.opml", shinchaku.run(&["export"]).await.stdout)]).await,
        json!({"added": 3}),
    );
    let asked_for = |sources: Vec<Value>| {
        let fields = ["url", "kind", "name", "tags", "select", "time_zone", "every", "include"];
        let mut rows: Vec<_> = sources.iter().map(|source| fields.map(|field| source[field].to_string())).collect();
        rows.sort();
        rows
    };
    assert_eq!(asked_for(copy.records(&["sources"]).await), asked_for(shinchaku.records(&["sources"]).await));
}

both_ways!(folders_become_tags_and_what_cannot_be_imported_is_listed, an_export_imports_as_the_same_sources);

#[tokio::test]
async fn a_file_sets_no_headers_or_proxy_and_each_robots_override_is_named() {
    let url = Site::new().url("/feed");
    let options = json!({"headers": ["Cookie: a=1"], "proxy": "http://127.0.0.1:1", "ignore_robots": "agreed"});
    let opml = format!("<opml><body><outline xmlUrl='{url}' shinchaku:options='{options}'/></body></opml>");
    for (flags, kept) in [(&[][..], json!("agreed")), (&["--no-overrides"], Value::Null)] {
        let shinchaku = Shinchaku::new(Way::OneProcess).await;
        let said = shinchaku.run(&[&["import", &shinchaku.file("list.opml", &opml)], flags].concat()).await.stdout;
        assert!(said.contains("robots.txt") && said.contains(&url) && said.contains("dropped") == kept.is_null());
        has(&shinchaku.record(&["sources"]).await, json!({"headers": [], "proxy": null, "ignore_robots": kept}));
    }
}

#[tokio::test]
async fn a_feed_in_two_folders_has_both_tags_however_long_the_file_is() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    let outline = |number: u32| format!("<outline xmlUrl='{}'/>", site.url(&format!("/{number}")));
    let (many, again) = ((0..5001).map(outline).collect::<String>(), outline(0));
    let opml = format!("<opml><outline text='All'>{many}</outline><outline text='Best'>{again}</outline></opml>");
    has(
        &shinchaku.record(&["import", &shinchaku.file("long.opml", opml)]).await,
        json!({"added": 5001, "existing": 0}),
    );
    has(
        &shinchaku.record(&["sources", "--tag", "Best"]).await,
        json!({"url": site.url("/0"), "tags": ["All", "Best"]}),
    );
}
