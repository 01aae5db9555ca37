//! Pushing JSON, feed documents and mail.

use std::fs::File;

use reqwest::{Body, Method};
use serde_json::json;
use shinchaku_tests::{Answer, Item, Output, Page, Shinchaku, Way, both_ways};

use crate::{add, items, output_feed, push_source, text, titles};

const MAIL: &str = "From: The Weekly <news@letter.example>\r\nTo: me@home.example\r\nMessage-ID: <7@letter.example>\r\n\
    Subject: =?UTF-8?B?5paw552A?= 7\r\nDate: Tue, 04 Aug 2026 18:30:00 +0900\r\nContent-Type: text/html\r\n\r\n\
    <p onclick=\"x()\">Hello<script>x()</script></p>\r\n";

async fn push(shinchaku: &Shinchaku, body: impl Into<Body>) -> Answer {
    Answer::to(shinchaku.request(Method::POST, "/api/v1/sources/inbox/entries").body(body)).await
}

async fn each_form_is_stored_once_however_often_it_is_pushed(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    push_source(&shinchaku, "inbox").await;
    let feed = |page: Page| String::from_utf8_lossy(page.body()).into_owned();
    for (body, new) in [
        (json!({"id": "1", "title": "one"}).to_string(), 1),
        (json!([{"link": "https://a.example/2", "title": "two"}, {"title": "three"}]).to_string(), 2),
        ("{\"id\": 4, \"title\": \"four\"}\n{\"id\": 5, \"title\": \"five\"}\n".into(), 2),
        (feed(Page::atom(&Item::several("atom", 0..2))), 2),
        (feed(Page::json_feed(&Item::several("json", 0..3))), 3),
        (MAIL.into(), 1),
    ] {
        let (first, again) = (push(&shinchaku, body.clone()).await.json(), push(&shinchaku, body).await.json());
        assert_eq!((&first["outcome"], &first["new"], &first["gap"]), (&json!("new"), &json!(new), &json!(null)));
        assert_eq!((&again["outcome"], &again["new"]), (&json!("unchanged"), &json!(0)));
    }
    assert_eq!(push(&shinchaku, r#"{"id": "1", "title": "one, mended"}"#).await.json()["outcome"], "updated");
    let entries = items(&shinchaku, "/entries").await;
    assert_eq!((entries.len(), &entries[0]["revision"]), (11, &json!(2)));
    assert!(entries.iter().all(|entry| entry["initial"] == false));
}

async fn a_bad_batch_is_refused_whole_naming_the_entry_and_the_field(way: Way) {
    let shinchaku = Shinchaku::new(way).await.with("MAX_REQUEST", "4096");
    shinchaku.up().await;
    push_source(&shinchaku, "inbox").await;
    let refused = push(&shinchaku, r#"[{"title": "good"}, {"title": "bad", "published": "soon"}]"#).await;
    assert_eq!(refused.status, 422);
    assert!(text(&refused.json()["detail"]).starts_with("entry 2: field \"published\""), "{refused:?}");
    for body in ["", "words", "{\"title\": \"good\"}\n{", "<rss><channel><item><title>cut"] {
        assert_eq!(push(&shinchaku, body).await.status, 422, "{body}");
    }
    assert_eq!(push(&shinchaku, json!({"title": "x".repeat(5000)}).to_string()).await.status, 413);
    assert!(titles(&shinchaku).await.is_empty());
}

async fn pushed_entries_are_filtered_and_stay_out_of_feeds_that_do_not_name_their_source(way: Way) {
    let shinchaku = Shinchaku::start(way).await;
    add(&shinchaku, json!({"kind": "push", "name": "inbox", "tags": ["work"], "exclude": ["advert"]})).await;
    assert_eq!(push(&shinchaku, r#"{"title": "An advert"}"#).await.json()["outcome"], "filtered");
    push(&shinchaku, r#"{"title": "Salary review"}"#).await;
    assert_eq!(titles(&shinchaku).await, ["Salary review"]);
    assert!(output_feed(&shinchaku, json!({"source": "inbox"})).await.contains("Salary review"));
    assert!(!output_feed(&shinchaku, json!({"tag": "work"})).await.contains("Salary review"));
    assert!(!output_feed(&shinchaku, json!({"search": "review"})).await.contains("Salary review"));
}

async fn pipe_mail_into(shinchaku: Shinchaku) {
    shinchaku.record(&["add", "--kind", "push", "letters"]).await;
    for new in [1, 0] {
        let mut command = shinchaku.command(&["push", "letters", "--json"]);
        command.stdin(File::open(shinchaku.file("message", MAIL)).unwrap());
        assert_eq!(Output::of(command).await.records()[0]["new"], new);
    }
    let entry = shinchaku.record(&["entries"]).await;
    assert_eq!((text(&entry["title"]), text(&entry["published"])), ("新着 7", "2026-08-04T09:30:00Z"));
    assert_eq!((text(&entry["content"]).trim(), &entry["authors"]), ("<p>Hello</p>", &json!(["The Weekly"])));
    let bad = Output::of(shinchaku.command(&["push", "letters", &shinchaku.file("bad.json", r#"{"link": 7}"#)])).await;
    assert!(bad.status == Some(1) && bad.stderr.contains("field \"link\""), "{bad:?}");
}

async fn a_mail_server_pipes_a_newsletter_in(way: Way) {
    pipe_mail_into(Shinchaku::start(way).await).await;
}

#[tokio::test]
async fn a_newsletter_is_piped_in_without_a_server() {
    pipe_mail_into(Shinchaku::new(Way::OneProcess).await).await;
}

both_ways!(
    each_form_is_stored_once_however_often_it_is_pushed,
    a_bad_batch_is_refused_whole_naming_the_entry_and_the_field,
    pushed_entries_are_filtered_and_stay_out_of_feeds_that_do_not_name_their_source,
    a_mail_server_pipes_a_newsletter_in,
);
