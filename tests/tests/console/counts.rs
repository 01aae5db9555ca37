//! The counts of Today and Coverage follow the entries.

use serde_json::json;
use shinchaku_tests::{Shinchaku, Way, both_ways, eventually};

use crate::visitor::{Visitor, between};

/// What Today says is new, and what the cells of Coverage add up to in a zone whose days begin within an hour.
async fn counts(visitor: &Visitor<'_>) -> (u64, u64) {
    let (today, grid) = (visitor.page("/").await, visitor.page("/coverage?time_zone=Asia/Kathmandu").await);
    let cells = between(&grid, " new\">", "<").into_iter().filter_map(|count| count.parse::<u64>().ok());
    (between(&today, "<a href=\"/entries\">", " new")[0].parse().unwrap(), cells.sum())
}

async fn counts_follow_edits_filters_and_removals(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    let visitor = Visitor::sign_in(&shinchaku).await;
    let expect = async |new: u64| {
        eventually(&format!("{new} are counted"), async || counts(&visitor).await == (new, new)).await;
        assert_eq!(shinchaku.get("/api/v1/why").await["new"], new);
    };
    for name in ["one", "two"] {
        shinchaku.post("/api/v1/sources", &json!({ "kind": "push", "name": name, "exclude": ["tea"] })).await;
        let entries =
            json!([{ "id": "a", "title": "ale" }, { "id": "b", "title": "bock" }, { "id": "c", "title": "tea" }]);
        shinchaku.post(&format!("/api/v1/sources/{name}/entries"), &entries).await;
    }
    expect(4).await;
    shinchaku.post("/api/v1/sources/one/entries", &json!([{ "id": "c", "title": "cider" }])).await;
    expect(5).await;
    shinchaku.record(&["edit", "two", "--include", "ale"]).await;
    expect(4).await;
    shinchaku.record(&["remove", "one"]).await;
    expect(1).await;
    assert_eq!(shinchaku.get("/api/v1/why").await["filtered"], 2);
    assert_eq!(shinchaku.get("/api/v1/why?on=2020-01-01").await["new"], 0);
}

both_ways!(counts_follow_edits_filters_and_removals);
