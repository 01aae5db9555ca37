//! What time does to the record.

use serde_json::json;
use shinchaku_records::{State, WhyQuery};
use shinchaku_shared::message::{Finding, RobotsVerdict};
use shinchaku_shared::outcome::{Outcome, RobotsDecision};
use shinchaku_shared::time::{DAY, Time};

use super::on_both;
use super::rig::{Rig, feed, found, read};
use crate::Observations;
use crate::upkeep::Upkeep;

async fn after_a_week_healthy_runs_are_one_record_and_failures_gaps_and_robots_decisions_stay(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    for document in [feed("ab"), feed("abc"), feed("abc"), "<html>".into(), feed("xyz"), feed("xyz")] {
        rig.poll(source, &document).await;
    }
    for _ in 0..3 {
        let mut report = found(&rig.job(source).await, Finding::NotModified);
        report.fetch.robots =
            Some(RobotsVerdict { decision: RobotsDecision::NoFile, rule: None, note: None, file: None });
        rig.deliver(&report).await;
    }
    let full = rig.log(source).await;
    Upkeep::new(&rig.context).keep_up(Time::now() + DAY * 6).await.unwrap();
    assert_eq!(rig.log(source).await, full);

    for _ in 0..2 {
        Upkeep::new(&rig.context).keep_up(Time::now() + DAY * 8).await.unwrap();
        let log = rig.log(source).await;
        // A run is cut at midnight, so the exact records are known only if there was none.
        if full[0].at.0 / 86_400_000 == full[8].at.0 / 86_400_000 {
            assert_eq!(log.iter().map(|poll| poll.polls).collect::<Vec<_>>(), [3, 1, 1, 1, 1, 2]);
            assert_eq!((log[0].outcome, log[0].new), (Some(Outcome::New), 3));
        }
        assert!([3, 4, 6].iter().all(|kept| log.contains(&full[*kept])));
        assert_eq!(log.iter().map(|poll| poll.polls).sum::<u64>(), 9);
        assert_eq!(rig.source(source).await.last_poll.as_ref(), log.last());
    }
}

async fn retention_deletes_text_when_its_time_is_over_and_remembers_the_entry(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    rig.poll(source, &feed("ab")).await;
    Upkeep::new(&rig.context).keep_up(Time::now() + DAY * 29).await.unwrap();
    assert_eq!(rig.titles(source).await, "ab");
    Upkeep::new(&rig.context).keep_up(Time::now() + DAY * 31).await.unwrap();
    assert_eq!(rig.entries(source).await, []);
    rig.poll(source, &feed("bc")).await;
    let poll = rig.poll(source, &feed("Abcd")).await;
    assert_eq!((poll.new, poll.updated, rig.titles(source).await.as_str()), (1, 0, "cd"));
}

async fn a_source_that_is_resumed_after_long_is_not_vouched_for_until_it_is_polled(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let mut report = read(&rig.job(source).await, &feed("a"), &[]);
    report.fetch.at = Time::now() - DAY * 3;
    rig.deliver(&report).await;
    for paused in [true, false] {
        rig.edit(source, "paused", json!(paused)).await;
    }
    let state = async || Observations::new(&rig.context).why(&WhyQuery::default()).await.unwrap().sources[0].state;
    assert_eq!(state().await, State::NotPolled);
    rig.poll(source, &feed("a")).await;
    assert_eq!(state().await, State::Quiet);
}

on_both!(
    after_a_week_healthy_runs_are_one_record_and_failures_gaps_and_robots_decisions_stay,
    retention_deletes_text_when_its_time_is_over_and_remembers_the_entry,
    a_source_that_is_resumed_after_long_is_not_vouched_for_until_it_is_polled
);
