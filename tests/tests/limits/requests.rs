//! Requests and answers that are large, or become so.

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Shinchaku, Way};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn json_that_would_swell_is_refused_unread_without_a_key_and_by_the_budget_with_one() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("MAX_EXPANSION", "1MiB");
    shinchaku.up().await;
    let swelling = Value::from(vec![json!({"a": 0}); 20_000]);
    let call = |key: &str| json!({"feeds": swelling, "api_key": key});
    let rpc = || shinchaku.anonymous(Method::POST, "/rpc/update_feeds");
    assert_eq!(Answer::to(rpc().json(&call("wrong"))).await.status, 404);
    for request in [
        rpc().json(&call(&shinchaku.token())),
        rpc().form(&[("feeds", swelling.to_string()), ("api_key", shinchaku.token())]),
        shinchaku.request(Method::PATCH, "/api/v1/sources/1").json(&call("")),
    ] {
        let refused = Answer::to(request).await;
        assert!(refused.status == 413 && refused.text.contains("SHINCHAKU_MAX_EXPANSION"), "{refused:?}");
    }
    let fields = rpc().header(CONTENT_TYPE, "application/x-www-form-urlencoded").body("a&".repeat(20_000));
    let refused = Answer::to(fields).await;
    assert!(refused.status == 413 && refused.text.contains("10000 fields"), "{refused:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_page_of_long_entries_is_short_and_paging_still_gives_them_all() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    shinchaku.post("/api/v1/sources", &json!({"kind": "push", "name": "inbox", "tags": ["long"]})).await;
    let entry = |n: usize| json!({"id": n.to_string(), "title": "report", "content": "x".repeat(1 << 20)});
    shinchaku.post("/api/v1/sources/inbox/entries", &(0..6).map(entry).collect()).await;
    for choice in ["", "&source=inbox", "&tag=long", "&search=report", "&newest_first=true"] {
        let (mut after, mut lengths, mut ids) = (String::new(), Vec::new(), Vec::new());
        loop {
            let page = shinchaku.get(&format!("/api/v1/entries?limit=1000&after={after}{choice}")).await;
            let items = page["items"].as_array().unwrap();
            ids.extend(items.iter().map(|entry| entry["id"].as_str().unwrap().to_owned()));
            lengths.push(items.len());
            after = page["next"].as_str().unwrap().to_owned();
            if page["more"] == false {
                break;
            }
        }
        assert_eq!(ids.concat(), if choice.contains("newest") { "543210" } else { "012345" }, "{choice}");
        assert!(lengths.iter().all(|length| *length < 6), "{choice}: {lengths:?}");
    }
}
