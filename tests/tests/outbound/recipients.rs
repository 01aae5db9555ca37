//! Recipients that limit us, have gone, or keep failing.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way};

use crate::scene::{add_inbox, age, each, notify, push, received, settle, text, with_inbox};

/// Without a server, so that each command makes the attempts that are due, and no others are made.
async fn with_recipient(receiver: &Site, options: &[&str], answer: Page) -> Shinchaku {
    let shinchaku = Shinchaku::new(Way::OneProcess).await;
    add_inbox(&shinchaku, "inbox").await;
    notify(&shinchaku, receiver, "/hook", options).await;
    receiver.put("/hook", answer);
    shinchaku
}

#[tokio::test]
async fn a_bare_429_holds_back_every_message_until_a_test_succeeds() {
    let receiver = Site::new();
    let shinchaku = with_recipient(&receiver, &["--format", "ntfy"], Page::empty(429)).await;
    push(&shinchaku, "inbox", &["first"]).await;
    // A few more refusals make the wait longer than this test can last.
    for _ in 0..5 {
        age(&shinchaku, "notifications", "held_until").await;
        shinchaku.records(&["poll"]).await;
    }
    for title in ["second", "third"] {
        push(&shinchaku, "inbox", &[title]).await;
    }
    assert_eq!(receiver.log().len(), 6);

    receiver.put("/hook", Page::empty(200));
    shinchaku.record(&["notify", "test", "1"]).await;
    shinchaku.records(&["poll"]).await;
    assert_eq!((receiver.log().len(), &shinchaku.record(&["notify", "list"]).await["owed"]), (6 + 1 + 3, &json!(0)));
}

#[tokio::test]
async fn discords_milliseconds_are_not_taken_for_seconds() {
    let (receiver, shinchaku) = (Site::new(), with_inbox(Way::OneProcess).await);
    let path = "/api/webhooks/1/key";
    notify(&shinchaku, &receiver, path, &["--format", "discord"]).await;
    receiver.put(path, Page::empty(429).header("retry-after", "1200"));
    push(&shinchaku, "inbox", &["news"]).await;
    received(&receiver, path, 1).await;
    receiver.put(path, Page::empty(204));
    settle(&shinchaku).await;
    assert_eq!(receiver.log().last().unwrap().status(), Some(204));
}

#[tokio::test]
async fn a_410_parks_the_message_and_is_a_problem_at_once() {
    let receiver = Site::new();
    let shinchaku = with_recipient(&receiver, &[], Page::empty(410)).await;
    push(&shinchaku, "inbox", &["news"]).await;
    let status = shinchaku.record(&["status"]).await;
    assert_eq!((&status["dead"], each(&status["attention"], "action")), (&json!(1), vec!["shinchaku notify remove 1"]));
    assert_eq!((receiver.log().len(), &shinchaku.record(&["notify", "list"]).await["owed"]), (1, &json!(0)));
}

#[tokio::test]
async fn a_recipient_that_has_failed_for_hours_is_a_problem_until_it_takes_a_message() {
    let receiver = Site::new();
    let shinchaku = with_recipient(&receiver, &[], Page::empty(503)).await;
    push(&shinchaku, "inbox", &["news"]).await;
    assert_eq!(shinchaku.record(&["status"]).await["problems"], 0);
    age(&shinchaku, "notifications", "failing_since").await;
    let status = shinchaku.record(&["status"]).await;
    assert!(status["problems"] == 1 && text(&status["attention"][0]["message"]).contains("503"), "{status}");

    receiver.put("/hook", Page::empty(204));
    push(&shinchaku, "inbox", &["more"]).await;
    assert_eq!(shinchaku.record(&["status"]).await["problems"], 0);
}

#[tokio::test]
async fn an_episode_without_a_link_is_told_by_its_enclosure() {
    let receiver = Site::new();
    let shinchaku = with_recipient(&receiver, &["--format", "slack"], Page::empty(200)).await;
    let episode = json!({"title": "Episode 2", "enclosures": [{"url": "https://show.example/2.mp3"}]});
    shinchaku.record(&["push", "inbox", &shinchaku.file("episode.json", episode.to_string())]).await;
    assert!(text(&receiver.log()[0].json()["text"]).ends_with("Episode 2\n<https://show.example/2.mp3>"));
}
