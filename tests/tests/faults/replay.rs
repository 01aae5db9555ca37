//! Parking what fails by itself, and replaying it.

use lapin::BasicProperties;
use lapin::options::BasicPublishOptions;
use serde_json::{Value, json};
use shinchaku_shared::message::Document;
use shinchaku_shared::queue::{Queue, QueueName};
use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways, in_time};

use crate::rig::{Database, ask_for_polls, import, parked, poll_of, publish, stored, text, until_stored};

both_ways!(
    a_report_that_cannot_be_stored_is_parked_alone_and_replayed_once_it_can,
    a_replay_after_newer_polls_adds_what_is_unknown_and_changes_nothing_else,
);

async fn a_report_that_cannot_be_stored_is_parked_alone_and_replayed_once_it_can(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(way).await);
    let mut database = Database::of(&shinchaku).await;
    database.refuse_entries().await;
    let name = |number| if number == 7 { "refused".into() } else { format!("neighbour{number}") };
    let urls: Vec<String> = (0..20).map(|number| publish(&site, &format!("/{number}"), &[&name(number)])).collect();
    import(&shinchaku, &urls).await;

    let message = parked(&shinchaku, 1).await.remove(0);
    let (id, poll) = (text(&message["id"]), poll_of(&shinchaku, &message).await);
    assert_eq!([&message["stage"], &message["queue"]], ["updater", "shinchaku.reports"]);
    assert_eq!((&message["source"], &message["attempts"]), (&poll["source"], &json!(3)));
    assert!(text(&message["cause"]).contains("not this entry"), "{message}");
    assert_eq!([&poll["url"], &poll["outcome"], &poll["reason"]], [&urls[7], "failed", "internal"]);
    assert_eq!(shinchaku.record(&["dead", "show", &id]).await, message);
    assert_eq!(shinchaku.record(&["status"]).await["dead"], 1);
    until_stored(&shinchaku, 19).await;

    let again = shinchaku.records_with(1, &["dead", "replay", &id]).await;
    assert!(text(&again[0]["error"]["message"]).contains("not this entry"), "{again:?}");
    assert_eq!(shinchaku.get(&format!("/api/v1/dead/{id}")).await["attempts"], 4);

    database.accept_entries().await;
    site.remove("/7");
    let request = json!({ "all": true });
    tokio::join!(shinchaku.post("/api/v1/dead/replay", &request), shinchaku.post("/api/v1/dead/replay", &request));
    assert_eq!(shinchaku.records_with(1, &["dead", "replay", &id]).await[0]["error"]["reason"], "not_found");
    assert_eq!(stored(&shinchaku).await.len(), 20);
    parked(&shinchaku, 0).await;
}

async fn a_replay_after_newer_polls_adds_what_is_unknown_and_changes_nothing_else(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(way).await);
    let titled = |title: &str| Item { title: Some(title.into()), ..Item::new("story") };
    shinchaku.record(&["add", &site.put("/feed", Page::rss(&[titled("Draft")]))]).await;
    let mut database = Database::of(&shinchaku).await;
    database.refuse_entries().await;
    site.put("/feed", Page::rss(&[Item::new("refused"), titled("Second draft")]));
    // Two polls of one document, so that it is replayed twice.
    for _ in 0..2 {
        assert_eq!(shinchaku.records_with(1, &["poll", "--all"]).await[0]["reason"], "internal");
    }
    site.put("/feed", Page::rss(&[Item::new("newer"), titled("Final")]).tagged());
    shinchaku.record(&["poll", "--all"]).await;
    let (entries, source) = (shinchaku.records(&["entries"]).await, shinchaku.record(&["sources"]).await);

    database.accept_entries().await;
    if way == Way::OneProcess {
        // The command works in-process too.
        shinchaku.down().await;
    }
    assert_eq!(shinchaku.records(&["dead", "replay", "--all"]).await.len(), 2);
    assert_eq!(stored(&shinchaku).await, ["newer", "refused", "story"]);
    assert_eq!(shinchaku.records(&["entries"]).await[..2], entries);
    let after = shinchaku.record(&["sources"]).await;
    assert_eq!([&after["next_poll"], &after["last_poll"]], [&source["next_poll"], &source["last_poll"]]);
    assert_eq!(shinchaku.record(&["poll", "--all"]).await["outcome"], "unchanged");
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_document_that_a_parser_gave_up_on_is_read_when_it_is_replayed() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    for role in [Role::Updater, Role::Broker, Role::Fetcher] {
        shinchaku.add(role).await;
    }
    import(&shinchaku, &[publish(&site, "/feed", &["hard"])]).await;
    let broken_parser = Queue::connect(&shinchaku.slot().amqp_url, "test").unwrap();
    let mut documents = broken_parser.inbox::<Document>(1);
    for _ in 0..3 {
        in_time("the document comes", documents.next()).await.1.failed("it is too hard".into()).await;
    }
    let message = parked(&shinchaku, 1).await.remove(0);
    broken_parser.close().await;
    assert_eq!([&message["stage"], &message["cause"]], ["parser", "it is too hard"]);
    assert_eq!(poll_of(&shinchaku, &message).await["outcome"], "failed");

    site.remove("/feed");
    shinchaku.up().await;
    shinchaku.record(&["dead", "replay", &text(&message["id"])]).await;
    until_stored(&shinchaku, 1).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn what_no_stage_can_decode_is_parked_until_it_is_dropped() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::Cluster).await);
    import(&shinchaku, &[publish(&site, "/feed", &["first"])]).await;
    let channel = shinchaku.slot().channel().await;
    for queue_name in [QueueName::Jobs, QueueName::Documents, QueueName::Reports, QueueName::Dead] {
        for body in [&b"\x01\xff\xff\0"[..], b"\x63 from a later release"] {
            let (options, properties) = (BasicPublishOptions::default(), BasicProperties::default());
            channel.basic_publish("".into(), queue_name.as_str().into(), options, body, properties).await.unwrap();
        }
    }
    publish(&site, "/feed", &["second", "first"]);
    ask_for_polls(&shinchaku).await;
    until_stored(&shinchaku, 2).await;

    let messages = parked(&shinchaku, 8).await;
    let saying = |words| messages.iter().filter(|message: &&Value| text(&message["cause"]).contains(words)).count();
    assert_eq!([saying("cannot be decoded"), saying("format version 99")], [4, 4], "{messages:#?}");
    shinchaku.records_with(1, &["dead", "replay", "--all"]).await;
    for message in parked(&shinchaku, 8).await {
        shinchaku.record(&["dead", "drop", &text(&message["id"])]).await;
    }
    parked(&shinchaku, 0).await;
}
