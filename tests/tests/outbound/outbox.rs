//! Messages arrive through failures, restarts and a day of refusals.

use std::collections::HashSet;
use std::time::Duration;

use shinchaku_tests::{PATIENCE, Page, Request, Role, Shinchaku, Site, Way, both_ways, eventually, eventually_some};

use crate::scene::{add_inbox, age, each, notify, push, received, settle, text, with_inbox};

fn silence() -> Page {
    Page::empty(204).delayed(PATIENCE)
}

fn ids(requests: &[Request]) -> HashSet<&str> {
    requests.iter().map(|request| request.header("webhook-id").unwrap()).collect()
}

async fn a_message_that_fails_for_a_day_is_parked_and_replayed_under_its_id(way: Way) {
    let (receiver, shinchaku) = (Site::new(), with_inbox(way).await);
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    receiver.put("/hook", Page::empty(500));
    push(&shinchaku, "inbox", &["news"]).await;
    received(&receiver, "/hook", 2).await;
    let listed = shinchaku.record(&["notify", "list"]).await;
    assert!(listed["owed"] == 1 && text(&listed["last_error"]).contains("500"), "{listed}");

    age(&shinchaku, "deliveries", "created").await;
    let dead = eventually_some("it is parked", async || shinchaku.records(&["dead", "list"]).await.pop()).await;
    assert!(dead["queue"] == "shinchaku.notifications" && text(&dead["cause"]).contains("500"), "{dead}");
    receiver.put("/hook", Page::empty(204));
    shinchaku.records(&["dead", "replay", "1"]).await;
    settle(&shinchaku).await;

    let (requests, deliveries) = (receiver.requests("/hook"), shinchaku.get("/api/v1/deliveries").await);
    assert_eq!(each(&deliveries["items"], "state"), ["delivered", "parked"]);
    assert_eq!(ids(&requests), HashSet::from([text(&deliveries["items"][0]["webhook_id"])]));
    assert!(requests.iter().all(|request| request.body == requests[0].body));
    assert!(shinchaku.records(&["dead", "list"]).await.is_empty());
}

async fn a_message_in_flight_at_a_kill_goes_out_again(way: Way) {
    let (receiver, shinchaku) = (Site::new(), with_inbox(way).await);
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    receiver.put("/hook", silence());
    push(&shinchaku, "inbox", &["news"]).await;
    received(&receiver, "/hook", 1).await;
    shinchaku.kill(Role::Updater);
    receiver.put("/hook", Page::empty(204));
    shinchaku.up().await;
    settle(&shinchaku).await;

    let requests = receiver.requests("/hook");
    assert_eq!((ids(&requests).len(), requests.last().unwrap().status()), (1, Some(204)));
}

both_ways!(
    a_message_that_fails_for_a_day_is_parked_and_replayed_under_its_id,
    a_message_in_flight_at_a_kill_goes_out_again,
);

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn two_updaters_send_a_message_once_even_if_it_takes_longer_than_a_lease() {
    let (receiver, shinchaku) = (Site::new(), with_inbox(Way::Cluster).await);
    shinchaku.add(Role::Updater).await;
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    receiver.put("/hook", Page::empty(204).delayed(Duration::from_secs(8)));
    push(&shinchaku, "inbox", &["slow"]).await;
    received(&receiver, "/hook", 1).await;
    receiver.put("/hook", Page::empty(204));
    push(&shinchaku, "inbox", &["quick"]).await;
    settle(&shinchaku).await;

    let requests = receiver.requests("/hook");
    assert_eq!((requests.len(), ids(&requests).len()), (2, 2));
}

#[tokio::test]
async fn a_silent_endpoint_delays_no_other_and_a_refused_message_no_later_one() {
    let (receiver, shinchaku) = (Site::new(), with_inbox(Way::OneProcess).await);
    notify(&shinchaku, &receiver, "/silent", &[]).await;
    notify(&shinchaku, &receiver, "/picky", &[]).await;
    receiver.put("/silent", silence());
    receiver
        .handle("/picky", |request| Page::empty(if request.json()["entries"][0]["id"] == "bad" { 400 } else { 200 }));
    push(&shinchaku, "inbox", &["bad"]).await;
    push(&shinchaku, "inbox", &["good"]).await;

    eventually("the good one arrives", async || receiver.log().iter().any(|sent| sent.status() == Some(200))).await;
    assert!(shinchaku.records(&["notify", "list"]).await[0]["last_error"].is_null(), "its first attempt still lasts");
}

#[tokio::test]
async fn commands_without_a_server_deliver_when_they_poll_or_push_and_only_then() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    add_inbox(&shinchaku, "inbox").await;
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    receiver.put("/hook", Page::empty(503));
    push(&shinchaku, "inbox", &["news"]).await;
    assert_eq!(receiver.log().len(), 1);

    age(&shinchaku, "deliveries", "due_at").await;
    receiver.put("/hook", Page::empty(204));
    shinchaku.records(&["entries"]).await;
    shinchaku.record(&["edit", "inbox", "--tag", "mail"]).await;
    assert_eq!(receiver.log().len(), 1);
    shinchaku.records(&["poll"]).await;
    assert_eq!((receiver.log().len(), ids(&receiver.log()).len()), (2, 1));
    assert_eq!(shinchaku.record(&["notify", "list"]).await["owed"], 0);
}

#[tokio::test]
async fn retry_after_holds_back_all_messages_to_an_endpoint() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    add_inbox(&shinchaku, "inbox").await;
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    receiver.put("/hook", Page::empty(429).header("retry-after", "3000"));
    push(&shinchaku, "inbox", &["first"]).await;
    receiver.put("/hook", Page::empty(204));
    push(&shinchaku, "inbox", &["second"]).await;
    assert_eq!(receiver.log().len(), 1);

    age(&shinchaku, "notifications", "held_until").await;
    shinchaku.records(&["poll"]).await;
    let told: Vec<_> = receiver.log().iter().map(|request| request.json()["entries"][0]["id"].clone()).collect();
    assert_eq!(told, ["first", "first", "second"]);
}

#[tokio::test]
async fn history_is_bounded_and_goes_with_its_notification() {
    let (receiver, shinchaku) = (Site::new(), with_inbox(Way::OneProcess).await);
    notify(&shinchaku, &receiver, "/hook", &["--format", "discord"]).await;
    let titles: Vec<String> = (0..630).map(|number| format!("{number} {}", "x".repeat(490))).collect();
    push(&shinchaku, "inbox", &titles).await;
    settle(&shinchaku).await;
    let history = async || each(&shinchaku.get("/api/v1/deliveries?limit=1000").await["items"], "id").len();
    assert_eq!((receiver.log().len(), history().await), (210, 200));
    shinchaku.record(&["notify", "remove", "1"]).await;
    assert_eq!(history().await, 0);
}
