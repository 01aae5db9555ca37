//! Filters hide entries and never delete them. Search matches as they do.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way, both_ways};

use crate::steps::{add, each, has};

async fn found(shinchaku: &Shinchaku, options: &[&str]) -> String {
    let entries = shinchaku.records(&[&["entries"], options].concat()).await;
    let mut ids = each(&entries, "id");
    ids.sort_unstable();
    ids.concat()
}

async fn filters_and_search_ignore_case_and_width_and_apply_to_what_is_stored(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    let item = |id, title: &str, content: &str| Item {
        title: Some(title.into()),
        content: Some(content.into()),
        ..Item::new(id)
    };
    let mut items = vec![
        item("a", "限定ﾋﾞｰﾙ発売", "ＩＰＡ"),
        item("b", "お知らせ", "<p>新しい<b>ビー</b>ル</p>"),
        item("c", "ビールの求人", "Recruit"),
        item("d", "決算", "<a title='ビール' href='/ipa'>資料</a>"),
    ];
    let feed =
        add(&shinchaku, &site.put("/feed", Page::rss(&items)), &["--include", "ビール", "--exclude", "RECRUIT"]).await;
    has(feed.first_poll(), json!({"outcome": "new", "items": 4, "new": 4, "matched": 2}));
    items.push(item("e", "人事", "異動"));
    site.put("/feed", Page::rss(&items));
    has(&feed.poll().await, json!({"outcome": "filtered", "new": 1, "matched": 0}));
    has(&shinchaku.record(&["why"]).await, json!({"new": 0, "filtered": 1}));
    assert_eq!(found(&shinchaku, &[]).await, "ab");
    assert_eq!(found(&shinchaku, &["--search", "ipa ビール"]).await, "a");
    assert_eq!(found(&shinchaku, &["--search", "ﾋﾞｰﾙ", "--filtered"]).await, "abc");

    feed.run("edit", &["--include", "人事", "--include", "決算"]).await;
    assert_eq!(found(&shinchaku, &[]).await, "de");
    feed.run("edit", &["--include", "", "--exclude", ""]).await;
    assert_eq!(found(&shinchaku, &[]).await, "abcde");
}

both_ways!(filters_and_search_ignore_case_and_width_and_apply_to_what_is_stored);
