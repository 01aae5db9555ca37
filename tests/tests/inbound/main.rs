//! The ways in beside polling, and the tokens that open them.

mod crawlers;
mod description;
mod fastladder;
mod pushes;
mod tokens;
mod websub;

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Shinchaku};

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

async fn items(shinchaku: &Shinchaku, path: &str) -> Vec<Value> {
    serde_json::from_value(shinchaku.get(&format!("/api/v1{path}")).await["items"].take()).expect("a page")
}

/// The titles of all entries, sorted.
async fn titles(shinchaku: &Shinchaku) -> Vec<String> {
    let mut titles: Vec<_> =
        items(shinchaku, "/entries").await.iter().map(|entry| text(&entry["title"]).into()).collect();
    titles.sort();
    titles
}

/// Adds a source, and returns its id.
async fn add(shinchaku: &Shinchaku, source: Value) -> String {
    text(&shinchaku.post("/api/v1/sources", &source).await["id"]).into()
}

async fn push_source(shinchaku: &Shinchaku, name: &str) -> String {
    add(shinchaku, json!({"kind": "push", "name": name})).await
}

async fn edit(shinchaku: &Shinchaku, id: &str, patch: Value) {
    let answer = Answer::to(shinchaku.request(Method::PATCH, &format!("/api/v1/sources/{id}")).json(&patch)).await;
    assert_eq!(answer.status, 200, "{answer:?}");
}

/// Makes a token, and returns its secret.
async fn token(shinchaku: &Shinchaku, scope: &str, source: Option<&str>) -> String {
    text(&shinchaku.post("/api/v1/tokens", &json!({"scope": scope, "name": scope, "source": source})).await["token"])
        .into()
}

/// The text of a new output feed.
async fn output_feed(shinchaku: &Shinchaku, choice: Value) -> String {
    let feed = shinchaku.post("/api/v1/feeds", &choice).await;
    Answer::to(shinchaku.anonymous(Method::GET, &format!("/feeds/{}.json", text(&feed["key"])))).await.text
}
