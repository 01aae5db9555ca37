//! Long lists come a page at a time, and whole.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shinchaku_tests::{Shinchaku, Way, both_ways};

use crate::visitor::{Visitor, between};

/// How many pages a list has, and how many distinct rows. No row may be on two pages.
async fn walk(visitor: &Visitor<'_>, start: &str, before_row: &str) -> (usize, usize) {
    let (mut next, mut pages, mut rows) = (Some(start.to_owned()), 0, BTreeSet::new());
    while let Some(path) = next {
        let html = visitor.page(&path).await;
        for row in between(&html, before_row, "\"") {
            assert!(rows.insert(row.to_owned()), "{row} is in {start} twice");
        }
        next = between(&html, "rel=\"next\" href=\"", "\"").first().map(|path| path.replace("&#38;", "&"));
        pages += 1;
    }
    (pages, rows.len())
}

async fn lists_page_to_their_end_and_keep_their_query(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    for number in 0..60 {
        let url = format!("http://127.0.0.1/{number}");
        let source = json!({ "url": url, "external": true, "tags": [if number < 55 { "ビール & co" } else { "tea" }] });
        shinchaku.post("/api/v1/sources", &source).await;
    }
    shinchaku.post("/api/v1/sources", &json!({ "kind": "push", "name": "inbox", "exclude": ["hidden"] })).await;
    let entries =
        (0..120).map(|id| json!({ "id": id.to_string(), "title": if id % 2 == 0 { "shown" } else { "hidden" } }));
    shinchaku.post("/api/v1/sources/inbox/entries", &entries.collect::<Value>()).await;

    let visitor = Visitor::sign_in(&shinchaku).await;
    let (source, entry) = ("<a href=\"/sources/", "<li id=\"entry-");
    assert_eq!(walk(&visitor, "/sources", source).await, (2, 61));
    assert_eq!(walk(&visitor, "/sources?find=HTTP", source).await, (2, 60));
    assert_eq!(walk(&visitor, "/sources?find=1/5&tag=tea", source).await, (1, 5));
    assert_eq!(walk(&visitor, "/sources?find=nbo", source).await, (1, 1));
    assert_eq!(walk(&visitor, "/sources?find=%25", source).await, (1, 0));
    assert_eq!(walk(&visitor, "/coverage?tag=ビール+%26+co", source).await, (2, 55));
    assert_eq!(walk(&visitor, "/why", source).await, (2, 60));
    assert!(visitor.page("/").await.contains("1 of 61 sources fully observed"));
    assert_eq!(walk(&visitor, "/", entry).await, (2, 60));
    assert_eq!(walk(&visitor, "/entries?filtered=on", entry).await, (3, 120));
    assert_eq!(walk(&visitor, "/entries?filtered=on&search=HIDDEN&source=inbox", entry).await, (2, 60));
}

async fn a_tags_entries_are_found_however_many_others_lie_between(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let push = async |name: &str, ids: std::ops::Range<u32>| {
        let entries = ids.map(|id| json!({ "id": id.to_string(), "title": format!("{name} {id}") }));
        shinchaku.post(&format!("/api/v1/sources/{name}/entries"), &entries.collect::<Value>()).await;
    };
    for number in 0..310 {
        let tags = if number < 3 { vec!["large", "small"] } else { vec!["large"] };
        shinchaku.post("/api/v1/sources", &json!({ "kind": "push", "name": format!("s{number}"), "tags": tags })).await;
    }
    shinchaku.post("/api/v1/sources", &json!({ "kind": "push", "name": "other" })).await;
    for (name, ids) in [("s2", 0..3), ("s0", 0..1), ("other", 0..400), ("s1", 0..1), ("s2", 3..4), ("s0", 1..2)] {
        push(name, ids).await;
    }
    let untagged = shinchaku.get("/api/v1/entries?limit=1000").await;
    let titles =
        |page: &Value| page["items"].as_array().unwrap().iter().map(|entry| entry["title"].to_string()).collect();
    let mut expected: Vec<String> = titles(&untagged);
    expected.retain(|title| !title.contains("other"));
    for newest_first in [false, true] {
        for tag in ["large", "small"] {
            let (mut found, mut page) = (Vec::new(), json!({ "more": true, "next": "" }));
            while page["more"] == true {
                let after = page["next"].as_str().unwrap();
                page = shinchaku
                    .get(&format!("/api/v1/entries?limit=2&tag={tag}&newest_first={newest_first}&after={after}"))
                    .await;
                found.extend(titles(&page));
            }
            assert_eq!((found.len(), &found), (7, &expected), "{tag}");
        }
        expected.reverse();
    }
}

both_ways!(lists_page_to_their_end_and_keep_their_query, a_tags_entries_are_found_however_many_others_lie_between);
