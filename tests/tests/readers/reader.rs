//! A person with a reader token.

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Shinchaku};

use crate::{each, list, text};

pub(crate) struct Reader<'a> {
    pub shinchaku: &'a Shinchaku,
    pub token: String,
}

impl<'a> Reader<'a> {
    pub(crate) async fn new(shinchaku: &'a Shinchaku, name: &str, may_subscribe: bool) -> Reader<'a> {
        let new = json!({"scope": "reader", "name": name, "may_subscribe": may_subscribe});
        Reader { shinchaku, token: text(&shinchaku.post("/api/v1/tokens", &new).await["token"]).into() }
    }

    /// `path` is under `/api/v1`.
    pub(crate) async fn call(&self, method: Method, path: &str, body: Value) -> Answer {
        let request = self.shinchaku.anonymous(method, &format!("/api/v1{path}"));
        Answer::to(request.bearer_auth(&self.token).json(&body)).await
    }

    pub(crate) async fn items(&self, path: &str) -> Value {
        let answer = self.call(Method::GET, path, json!({})).await;
        assert_eq!(answer.status, 200, "{answer:#?}");
        answer.json()["items"].take()
    }

    /// The sorted titles of the entries that a query finds.
    pub(crate) async fn titles(&self, query: &str) -> Vec<String> {
        each(&self.items(&format!("/reader/entries?{query}")).await, "title").into_iter().map(Into::into).collect()
    }

    pub(crate) async fn cursor(&self, title: &str) -> String {
        let entries = self.items("/reader/entries").await;
        text(&list(&entries).iter().find(|entry| entry["title"] == title).unwrap()["cursor"]).into()
    }

    pub(crate) async fn mark(&self, cursor: &str, mark: &str, value: bool) {
        let answer = self.call(Method::POST, "/reader/marks", json!({"cursors": [cursor], mark: value})).await;
        assert_eq!(answer.status, 204, "{answer:#?}");
    }
}
