//! Server-sent events, and `entries --follow`.

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use shinchaku_tests::{Answer, Process, Role, Shinchaku, Way, both_ways, client, eventually, in_time};

use crate::scene::{add_inbox, push, text, with_inbox};

struct Events {
    response: Response,
    unread: Vec<u8>,
    last_id: String,
}

impl Events {
    async fn open(request: RequestBuilder) -> Events {
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Events { response, unread: Vec::new(), last_id: String::new() }
    }

    /// `None` at a clean end.
    async fn line(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line = String::from_utf8(self.unread.drain(..=end).collect()).unwrap();
                if let Some(id) = line.strip_prefix("id:") {
                    self.last_id = id.trim().into();
                }
                return Some(line);
            }
            self.unread.extend(in_time("an event comes", self.response.chunk()).await.unwrap()?);
        }
    }

    /// The next entry's title.
    async fn next(&mut self) -> Option<String> {
        loop {
            if let Some(data) = self.line().await?.strip_prefix("data:") {
                let entry: Value = serde_json::from_str(data).unwrap();
                assert_eq!(entry["cursor"], self.last_id);
                return Some(text(&entry["title"]).into());
            }
        }
    }
}

async fn events_start_now_end_at_the_shutdown_and_resume_with_nothing_skipped(way: Way) {
    let shinchaku = with_inbox(way).await;
    add_inbox(&shinchaku, "other").await;
    push(&shinchaku, "inbox", &["before"]).await;
    let request = || shinchaku.request(Method::GET, "/api/v1/events?source=inbox");
    let (mut events, mut cut_off) = (Events::open(request()).await, Events::open(request()).await);
    cut_off.line().await;
    push(&shinchaku, "other", &["unwanted"]).await;
    push(&shinchaku, "inbox", &["first"]).await;
    assert_eq!(events.next().await.unwrap(), "first");
    shinchaku.terminate(Role::Updater).await;
    assert_eq!(events.next().await, None);

    shinchaku.up().await;
    let missed: Vec<String> = (0..250).map(|number| format!("missed {number}")).collect();
    push(&shinchaku, "inbox", &missed).await;
    let mut resumed = Events::open(request().query(&[("after", "0")]).header("last-event-id", &events.last_id)).await;
    for entry in &shinchaku.records(&["entries", "--search", "missed"]).await {
        assert_eq!(resumed.next().await.unwrap(), entry["title"]);
    }
    let mut resumed = Events::open(request().header("last-event-id", &cut_off.last_id)).await;
    assert_eq!(resumed.next().await.unwrap(), "first");
    assert_eq!(Answer::to(request().header("last-event-id", "yesterday")).await.status, 400);
}

async fn follow_prints_each_entry_once(shinchaku: Shinchaku) {
    add_inbox(&shinchaku, "inbox").await;
    push(&shinchaku, "inbox", &["first"]).await;
    let follower = Process::spawn(&mut shinchaku.command(&["entries", "--follow", "--json"]));
    for (title, lines) in [("second", 2), ("third", 3)] {
        push(&shinchaku, "inbox", &[title]).await;
        eventually("the entry is printed", async || follower.log().contains(&format!("\"{title}\""))).await;
        assert_eq!(follower.log().lines().count(), lines, "{}", follower.log());
    }
}

async fn entries_are_followed_on_a_server(way: Way) {
    follow_prints_each_entry_once(Shinchaku::start(way).await).await;
}

both_ways!(events_start_now_end_at_the_shutdown_and_resume_with_nothing_skipped, entries_are_followed_on_a_server);

#[tokio::test]
async fn entries_are_followed_without_a_server() {
    follow_prints_each_entry_once(Shinchaku::new(Way::OneProcess).await).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn events_tell_what_another_updater_stores() {
    let shinchaku = with_inbox(Way::Cluster).await;
    let workers = Role::ALL.len();
    shinchaku.add(Role::Updater).await;
    let other = std::fs::read_to_string(shinchaku.path(&format!("data-{workers}/server"))).unwrap();
    let mut events = Events::open(shinchaku.request(Method::GET, "/api/v1/events")).await;
    let push = client().post(format!("{}api/v1/sources/inbox/entries", other.trim())).bearer_auth(shinchaku.token());
    assert_eq!(Answer::to(push.json(&json!({"title": "elsewhere"}))).await.json()["new"], 1);
    assert_eq!(events.next().await.unwrap(), "elsewhere");
}
