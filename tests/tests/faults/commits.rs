//! Nothing runs ahead of the commit: neither an acknowledgement nor the cache.

use shinchaku_shared::message::Job;
use shinchaku_shared::queue::Queue;
use shinchaku_tests::{Role, Shinchaku, Site, Way, both_ways, eventually, in_time};

use crate::rig::{Database, ask_for_polls, import, parked, poll_of, publish, stored, text, until_stored};

both_ways!(a_commit_that_failed_hides_nothing_behind_a_304, a_restored_backup_hides_nothing_behind_a_304);

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn an_entry_that_has_left_its_feed_outlives_an_updater_that_dies_before_the_commit() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::Cluster).await);
    shinchaku.record(&["add", &publish(&site, "/feed", &["first"])]).await;
    // The updater gets as far as writing the entry, and waits there.
    let mut database = Database::of(&shinchaku).await;
    database.run("BEGIN; LOCK TABLE entries IN SHARE MODE").await;
    publish(&site, "/feed", &["fleeting", "first"]);
    ask_for_polls(&shinchaku).await;
    database.until_waiting(1).await;
    publish(&site, "/feed", &["first"]);
    // Time for an acknowledgement that was sent too early to reach RabbitMQ.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    shinchaku.kill(Role::Updater);
    database.run("ROLLBACK").await;

    shinchaku.up().await;
    until_stored(&shinchaku, 2).await;
    assert_eq!(stored(&shinchaku).await, ["first", "fleeting"]);
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_job_that_is_fetched_twice_stores_what_either_fetch_saw() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    for role in [Role::Updater, Role::Broker] {
        shinchaku.add(role).await;
    }
    import(&shinchaku, &[publish(&site, "/feed", &["first"])]).await;
    let connect = || Queue::connect(&shinchaku.slot().amqp_url, "test").unwrap();
    let (taker, sender) = (connect(), connect());
    let mut jobs = taker.inbox::<Job>(1);
    let (job, ack) = in_time("the job comes", jobs.next()).await;
    ack.release().await;
    taker.close().await;
    shinchaku.up().await;
    until_stored(&shinchaku, 1).await;

    publish(&site, "/feed", &["second", "first"]);
    sender.send(&job).await.unwrap();
    until_stored(&shinchaku, 2).await;
    let log = shinchaku.records(&["log"]).await;
    assert_eq!(log.iter().map(|poll| poll["new"].as_u64()).collect::<Vec<_>>(), [Some(1); 2], "{log:#?}");
}

/// Polls until the answer shows that the cache has the feed as it is now.
async fn until_cached(shinchaku: &Shinchaku) {
    eventually("a poll ends in a 304", async || shinchaku.record(&["poll", "--all"]).await["status"] == 304).await;
}

async fn a_commit_that_failed_hides_nothing_behind_a_304(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(way).await);
    shinchaku.record(&["add", &publish(&site, "/feed", &["first"])]).await;
    until_cached(&shinchaku).await;
    let mut database = Database::of(&shinchaku).await;
    database.refuse_entries().await;
    publish(&site, "/feed", &["refused", "first"]);
    ask_for_polls(&shinchaku).await;
    let message = parked(&shinchaku, 1).await.remove(0);
    poll_of(&shinchaku, &message).await;
    shinchaku.record(&["dead", "drop", &text(&message["id"])]).await;
    database.accept_entries().await;

    shinchaku.record(&["poll", "--all"]).await;
    assert_eq!(stored(&shinchaku).await, ["first", "refused"]);
}

async fn a_restored_backup_hides_nothing_behind_a_304(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(way).await);
    shinchaku.record(&["add", &publish(&site, "/feed", &["first"])]).await;
    shinchaku.back_up().await;
    publish(&site, "/feed", &["second", "first"]);
    until_cached(&shinchaku).await;
    let cursor = text(&shinchaku.records(&["entries"]).await[1]["cursor"]);
    shinchaku.restore().await;

    shinchaku.record(&["poll", "--all"]).await;
    assert_eq!(stored(&shinchaku).await, ["first", "second"]);
    let again = shinchaku.record(&["entries", "--after", &cursor]).await;
    assert_eq!(again["id"], "second", "a reader that was ahead of the backup misses nothing");
}
