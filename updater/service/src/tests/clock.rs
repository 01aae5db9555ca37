//! Periods are counted by recorded times, and a clock that was wrong does no lasting harm.

use std::time::Duration;

use shinchaku_records::{State, WhyQuery};
use shinchaku_rules::why::Period;
use shinchaku_shared::time::{DAY, Time};
use shinchaku_store as store;

use super::on_both;
use super::rig::{Rig, feed, next_job, read};
use crate::ingest::{Arrival, ingest_and_commit};
use crate::{Mode, Observations};

/// A poll that is made while the clock says `time`.
async fn poll_at(rig: &Rig, source: shinchaku_shared::ids::SourceId, letters: &str, time: Time) {
    let mut tx = rig.context.store.write().await.unwrap();
    (tx.now, tx.counters.latest_time) = (time, time.max(tx.counters.latest_time));
    tx.next_id();
    tx.commit().await.unwrap();
    let mut report = read(&rig.job(source).await, &feed(letters), &[]);
    report.fetch.at = time;
    let mut tx = rig.context.store.write().await.unwrap();
    tx.now = time;
    ingest_and_commit(&rig.context, tx, &[Arrival::polled(report)]).await.unwrap();
}

async fn after_a_clock_that_ran_ahead_the_source_is_due_and_its_entries_count_today(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    poll_at(rig, source, "a", Time::now() - DAY * 2).await;
    poll_at(rig, source, "ab", Time::now() + DAY * 30).await;

    let restarted = rig.another(Mode::Serve).await.unwrap();
    rig.deliver(&read(&next_job(&restarted).await, &feed("abcd"), &[])).await;
    let why = Observations::new(&restarted).why(&WhyQuery::default()).await.unwrap();
    assert_eq!((why.new, why.sources[0].state), (3, State::New));
    let now = Time::now();
    assert!(rig.entries(source).await.iter().all(|entry| entry.first_seen <= now));
    assert!(rig.log(source).await.iter().all(|poll| poll.at <= now));
    let month = Period { from: now + DAY, to: now + DAY * 40 };
    let counts = store::entry_counts::by_source(&mut rig.context.store.read().await.unwrap(), None, month).await;
    assert_eq!(counts.unwrap().values().map(|count| count.matched).sum::<u64>(), 0);
}

async fn a_period_that_begins_or_ends_within_an_hour_counts_just_its_own_entries(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let minute = |number: u64| Time(1_700_002_800_000) + Duration::from_secs(60 * number);
    for (letters, at) in [("a", 0), ("ab", 10), ("abc", 20), ("abcd", 70), ("abcde", 130), ("abcdef", 140)] {
        poll_at(rig, source, letters, minute(at)).await;
    }
    for (from, to, expected) in [(5, 180, 5), (10, 20, 1), (11, 20, 0), (15, 135, 3), (60, 120, 1)] {
        let (mut db, period) = (rig.context.store.read().await.unwrap(), Period { from: minute(from), to: minute(to) });
        let counts = store::entry_counts::by_source(&mut db, None, period).await.unwrap();
        assert_eq!(counts.get(&source).map_or(0, |count| count.matched), expected, "minutes {from} to {to}");
    }
}

on_both!(
    after_a_clock_that_ran_ahead_the_source_is_due_and_its_entries_count_today,
    a_period_that_begins_or_ends_within_an_hour_counts_just_its_own_entries
);
