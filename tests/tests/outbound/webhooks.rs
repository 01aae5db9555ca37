//! Which entries a webhook is told of, and how it is signed.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Item, Page, Shinchaku, Site, Way, both_ways};
use standardwebhooks::Webhook;

use crate::scene::{add_inbox, bodies, each, notify, push, settle, text, with_inbox};

fn titles(receiver: &Site, path: &str) -> Vec<String> {
    let bodies = bodies(receiver, path);
    bodies.as_array().unwrap().iter().flat_map(|body| each(&body["entries"], "title")).map(str::to_owned).collect()
}

async fn news_and_edits_are_told_but_not_a_first_poll_or_what_is_filtered(way: Way) {
    let (site, receiver, shinchaku) = (Site::new(), Site::new(), Shinchaku::start(way).await);
    notify(&shinchaku, &receiver, "/all", &["--on", "new,updated"]).await;
    notify(&shinchaku, &receiver, "/usual", &[]).await;
    let url = site.put("/feed", Page::rss(&[Item::new("old")]));
    let source = shinchaku.record(&["add", &url, "--exclude", "advert"]).await;
    let edited = Item { title: Some("corrected".into()), ..Item::new("old") };
    site.put("/feed", Page::rss(&[Item::new("fresh"), Item::new("advert"), edited]));
    shinchaku.record(&["poll", &url]).await;
    shinchaku.record(&["poll", &url]).await;
    settle(&shinchaku).await;

    let all = bodies(&receiver, "/all");
    assert_eq!(each(&all, "type"), ["entries.new", "entries.updated"]);
    assert_eq!(titles(&receiver, "/all"), ["fresh", "corrected"]);
    assert_eq!(titles(&receiver, "/usual"), ["fresh"]);
    assert_eq!((&all[0]["source"]["id"], &all[1]["entries"][0]["revision"]), (&source["id"], &json!(2)));
    assert!(shinchaku.records(&["entries"]).await.contains(&all[0]["entries"][0]));
}

async fn a_choice_of_source_tag_or_words_holds_after_its_source_is_removed(way: Way) {
    let (receiver, shinchaku) = (Site::new(), with_inbox(way).await);
    shinchaku.record(&["add", "pub", "--kind", "push", "--tag", "drink"]).await;
    notify(&shinchaku, &receiver, "/source", &["--source", "inbox"]).await;
    notify(&shinchaku, &receiver, "/tag", &["--tag", "drink", "--tag", "food"]).await;
    notify(&shinchaku, &receiver, "/words", &["--include", "ビール"]).await;
    push(&shinchaku, "inbox", &["letter", "新しいﾋﾞｰﾙ"]).await;
    shinchaku.record(&["remove", "inbox"]).await;
    push(&shinchaku, "pub", &["cider"]).await;
    settle(&shinchaku).await;

    assert_eq!(titles(&receiver, "/source"), ["letter", "新しいﾋﾞｰﾙ"]);
    assert_eq!(titles(&receiver, "/tag"), ["cider"]);
    assert_eq!(titles(&receiver, "/words"), ["新しいﾋﾞｰﾙ"]);
}

both_ways!(
    news_and_edits_are_told_but_not_a_first_poll_or_what_is_filtered,
    a_choice_of_source_tag_or_words_holds_after_its_source_is_removed,
);

#[tokio::test]
async fn the_library_of_standard_webhooks_accepts_every_kind_of_secret() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    let encoded = "c2hpbmNoYWt1LXRlc3Qta2V5LW9mLTMwLWJ5dGVz";
    let generated = notify(&shinchaku, &receiver, "/generated", &[]).await;
    notify(&shinchaku, &receiver, "/given", &["--secret", &format!("whsec_{encoded}")]).await;
    notify(&shinchaku, &receiver, "/bare", &["--secret", encoded]).await;
    notify(&shinchaku, &receiver, "/plain", &["--secret", "open sesame"]).await;
    add_inbox(&shinchaku, "inbox").await;
    push(&shinchaku, "inbox", &["新着"]).await;

    for (path, verifier) in [
        ("/generated", Webhook::new(text(&generated["secret"]))),
        ("/given", Webhook::new(encoded)),
        ("/bare", Webhook::new(encoded)),
        ("/bare", Webhook::from_bytes(encoded.into())),
        ("/plain", Webhook::from_bytes("open sesame".into())),
    ] {
        let (request, verifier) = (&receiver.requests(path)[0], verifier.unwrap());
        assert!(verifier.verify(&request.body, &request.headers).is_ok(), "{path}");
        assert!(verifier.verify(b"{}", &request.headers).is_err(), "{path}");
    }
    assert!(shinchaku.records(&["notify", "list"]).await.iter().all(|row| row["secret"].is_null()));
}

#[tokio::test]
async fn many_entries_arrive_once_and_in_order_over_several_messages() {
    let (receiver, shinchaku) = (Site::new(), with_inbox(Way::OneProcess).await);
    notify(&shinchaku, &receiver, "/hook", &[]).await;
    let pushed: Vec<String> = (0..1250).map(|number| format!("entry {number}")).collect();
    push(&shinchaku, "inbox", &pushed).await;
    settle(&shinchaku).await;

    let (mut told, stored) = (titles(&receiver, "/hook"), shinchaku.records(&["entries"]).await);
    assert_eq!(told, each(&stored.into(), "title"));
    told.dedup();
    assert_eq!((told.len(), receiver.requests("/hook").len()), (1250, 13));
}

#[tokio::test]
async fn a_private_address_is_refused_and_a_redirect_is_not_followed() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await.without("ALLOW_PRIVATE"));
    shinchaku.up().await;
    let url = receiver.put("/hook", Page::redirect(307, "/elsewhere"));
    let smtp = format!("{}?from=a@news.example&to=b@news.example", receiver.url("").replace("http", "smtp"));
    let test = async |request| {
        let added = shinchaku.post("/api/v1/notifications", &request).await;
        let test = shinchaku.post(&format!("/api/v1/notifications/{}/test", text(&added["id"])), &json!({})).await;
        assert_eq!(test["delivered"], false);
        text(&test["message"]).to_owned()
    };
    for url in [&url, &smtp] {
        for host in ["127.0.0.1", "localhost"] {
            let message = test(json!({"url": url.replace("127.0.0.1", host)})).await;
            assert!(message.contains("SHINCHAKU_ALLOW_PRIVATE"), "{message}");
        }
    }
    assert!(receiver.log().is_empty());
    assert!(test(json!({"url": url, "allow_private": true})).await.contains("redirects are not followed"));
    assert_eq!(receiver.log().len(), 1);
}

#[tokio::test]
async fn a_wrong_request_is_refused_with_its_cause() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let url = receiver.url("/hook");
    for (request, status, cause) in [
        (json!({}), 400, "url"),
        (json!({"url": url, "secret": "whsec_!"}), 400, "base64"),
        (json!({"url": url, "secret": "x", "format": "slack"}), 400, "only a webhook"),
        (json!({"url": url, "tags": [" "]}), 400, "blank"),
        (json!({"url": url, "on": ["always"]}), 400, "always"),
        (json!({"url": url, "sources": ["nobody"]}), 404, "nobody"),
    ] {
        let answer = Answer::to(shinchaku.request(Method::POST, "/api/v1/notifications").json(&request)).await;
        assert!(answer.status == status && answer.text.contains(cause), "{answer:?}");
    }
    assert_eq!(shinchaku.records_with(1, &["notify", "remove", "7"]).await[0]["error"]["reason"], "not_found");
}
