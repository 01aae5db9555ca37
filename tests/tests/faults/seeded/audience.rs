//! Those who must hear of each entry once: a reader that pages, and a webhook.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use shinchaku_tests::{Page, Shinchaku, Site, client};

use crate::rig::text;

const ANSWER_WITHIN: Duration = Duration::from_secs(10);

/// A call of the API that may fail, as any may while things are broken.
pub(super) async fn try_call(shinchaku: &Shinchaku, method: Method, path: &str, body: Option<Value>) -> Option<Value> {
    static CLIENT: std::sync::LazyLock<reqwest::Client> = std::sync::LazyLock::new(client);
    let request = CLIENT.request(method, shinchaku.url()? + path).bearer_auth(shinchaku.token()).timeout(ANSWER_WITHIN);
    // The client outlives each test's runtime, so it keeps no connection.
    let request = request.header("connection", "close");
    let request = if let Some(body) = body { request.json(&body) } else { request };
    request.send().await.ok()?.error_for_status().ok()?.json().await.ok()
}

#[derive(Default)]
pub(super) struct Reader {
    seen: Mutex<Vec<String>>,
}

impl Reader {
    /// Pages with `after`, for good.
    pub(super) async fn follow(&self, shinchaku: &Shinchaku) {
        let mut after = String::new();
        loop {
            let page =
                try_call(shinchaku, Method::GET, &format!("/api/v1/entries?limit=200&after={after}"), None).await;
            if let Some(page) = page {
                self.seen
                    .lock()
                    .unwrap()
                    .extend(page["items"].as_array().unwrap().iter().map(|entry| text(&entry["id"])));
                after = text(&page["next"]);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// The ids of the entries that it was given, repeats included.
    pub(super) fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

pub(super) struct Webhook(Site);

impl Webhook {
    pub(super) async fn listen_to(shinchaku: &Shinchaku) -> Webhook {
        let site = Site::on_host(100);
        let url = site.put("/hook", Page::empty(204));
        shinchaku.post("/api/v1/notifications", &json!({ "url": url, "on": ["new"] })).await;
        Webhook(site)
    }

    /// The id of each entry, once for every `webhook-id` that it came under.
    pub(super) fn told(&self) -> Vec<String> {
        let mut messages = BTreeMap::<String, BTreeSet<String>>::new();
        // A sender that is killed may leave a request without its body.
        for request in self.0.requests("/hook").iter().filter(|request| !request.body.is_empty()) {
            let told = messages.entry(request.header("webhook-id").unwrap().into()).or_default();
            told.extend(entries(&request.json()));
        }
        messages.into_values().flatten().collect()
    }
}

fn entries(value: &Value) -> Vec<String> {
    match value {
        Value::Object(entry) if entry.contains_key("cursor") => vec![text(&entry["id"])],
        Value::Object(fields) => fields.values().flat_map(entries).collect(),
        Value::Array(values) => values.iter().flat_map(entries).collect(),
        _ => Vec::new(),
    }
}
