//! Reports that come twice, late, out of order, on old premises, or not at all.

use std::time::Duration;

use serde_json::json;
use shinchaku_shared::message::{Finding, Job};
use shinchaku_shared::outcome::{Failure, Outcome, Reason};
use shinchaku_shared::time::Time;

use super::on_both;
use super::rig::{Rig, feed, found, next_job, read};
use crate::ingest::{Arrival, ingest};
use crate::leasing::Leasing;
use crate::lost_jobs::LostJobs;
use crate::{Health, Mode, Sources};

async fn lose(rig: &Rig, job: &Job) {
    while Time::now() <= job.ticket.deadline {
        tokio::task::yield_now().await;
    }
    LostJobs::new(&rig.context).expire_leases().await.unwrap();
}

async fn a_repeated_report_changes_nothing(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let report = read(&rig.job(source).await, &feed("ab"), &[]);
    let twice = [Arrival::polled(report.clone()), Arrival::polled(report.clone())];
    assert_eq!(ingest(&rig.context, &twice).await.unwrap().len(), 1);
    // Takes the first one's receipt.
    assert!(rig.deliver(&report).await.1.is_some());
    let before = json!(rig.source(source).await);
    assert_eq!(rig.deliver(&report).await, (None, None));
    assert_eq!(json!(rig.source(source).await), before);
    assert_eq!((rig.titles(source).await.as_str(), rig.log(source).await.len()), ("ab", 1));
}

async fn a_lost_job_is_due_again_and_its_late_report_only_adds_entries(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    rig.poll(source, &feed("ab")).await;
    let job = rig.job(source).await;
    lose(rig, &job).await;
    let lost = rig.source(source).await;
    assert_eq!(lost.last_poll.unwrap().reason, Some(Reason::Lost));
    assert!(lost.next_poll.unwrap() <= Time::now());

    let late = read(&job, &feed("Abc"), &[]);
    let (record, receipt) = rig.deliver(&late).await;
    assert_eq!((record.map(|poll| (poll.outcome, poll.new)), receipt), (Some((Some(Outcome::Failed), 1)), None));
    assert_eq!(rig.deliver(&late).await, (None, None));
    assert_eq!((rig.titles(source).await.as_str(), rig.source(source).await.next_poll), ("abc", lost.next_poll));

    let again = next_job(&rig.another(Mode::Serve).await.unwrap()).await;
    assert_eq!(again.ticket.stamp, job.ticket.stamp);
    let poll = rig.deliver(&read(&again, &feed("Abc"), &[])).await.0.unwrap();
    assert_eq!((poll.new, poll.updated), (0, 1));
}

async fn a_replay_takes_the_place_of_its_parked_poll_unless_a_good_one_has_followed(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    rig.poll(source, &feed("abcd")).await;
    let job = rig.job(source).await;
    let parked = read(&job, &feed("defg"), &[]);
    rig.deliver(&found(&job, Finding::Failed(Failure::new(Reason::Internal, "it is parked")))).await;
    let problems = async || Health::new(&rig.context).status().await.unwrap().problems;
    assert_eq!(problems().await, 1);

    let (record, receipt) = rig.deliver(&parked).await;
    assert_eq!((record.map(|poll| (poll.outcome, poll.new)), receipt), (Some((Some(Outcome::New), 3)), None));
    assert_eq!((problems().await, rig.deliver(&parked).await), (0, (None, None)));
    assert_eq!(rig.poll(source, &feed("ghij")).await.gap, None);
}

async fn a_job_that_is_lost_again_and_again_backs_off(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    for is_due in [true, true, true, false] {
        lose(rig, &rig.job(source).await).await;
        let next = rig.source(source).await.next_poll.unwrap();
        assert_eq!(next <= Time::now() + Duration::from_secs(5), is_due);
    }
}

async fn an_overtaken_report_adds_entries_but_undoes_no_edit_stamp_or_schedule(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let (slow, fast) = (rig.job(source).await, rig.job(source).await);
    let stamp = rig.deliver(&read(&fast, &feed("Bc"), &[])).await.1.unwrap().stamp;
    let before = rig.source(source).await;
    assert_eq!(rig.deliver(&read(&slow, &feed("ab"), &[])).await.1, None);
    let after = rig.source(source).await;
    assert_eq!((after.next_poll, after.last_poll), (before.next_poll, before.last_poll));
    assert_eq!((rig.titles(source).await.as_str(), rig.job(source).await.ticket.stamp), ("Bca", Some(stamp)));
}

async fn a_report_on_an_old_stamp_or_old_options_earns_no_receipt_and_makes_the_source_due(rig: &Rig) {
    for change in ["stamp", "options"] {
        let source = rig.add(change, "feed").await;
        rig.poll(source, &feed("a")).await;
        let (first, stale) = (rig.job(source).await, rig.job(source).await);
        rig.deliver(&if change == "stamp" {
            read(&first, &feed("ab"), &[])
        } else {
            found(&first, Finding::NotModified)
        })
        .await;
        if change == "options" {
            rig.edit(source, "time_zone", json!("Asia/Tokyo")).await;
        }
        assert_eq!(rig.deliver(&read(&stale, &feed("abc"), &[])).await.1, None);
        assert!(rig.source(source).await.next_poll.unwrap() <= Time::now());
        assert_eq!(rig.titles(source).await, "abc");
        assert_eq!(rig.job(source).await.ticket.stamp.is_some(), change == "stamp");
    }
}

async fn a_report_for_a_removed_source_stores_nothing(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    let job = rig.job(source).await;
    Sources::new(&rig.context).remove(&source.to_string()).await.unwrap();
    rig.add("news", "feed").await;
    assert_eq!(rig.deliver(&read(&job, &feed("a"), &[])).await, (None, None));
    assert_eq!(Health::new(&rig.context).status().await.unwrap().entries, 0);
}

async fn a_job_that_is_handed_back_is_no_poll_and_is_leased_again(rig: &Rig) {
    let (source, scheduler) = (rig.add("news", "feed").await, rig.another(Mode::Serve).await.unwrap());
    let back = |job: &Job, wait| found(job, Finding::HandedBack { wait: Duration::from_millis(wait) });
    assert_eq!(rig.deliver(&back(&next_job(&scheduler).await, 0)).await, (None, None));
    rig.deliver(&back(&next_job(&scheduler).await, 0)).await;

    let asked = rig.job(source).await;
    rig.deliver(&back(&asked, 5)).await;
    let again = next_job(&rig.context).await;
    assert_eq!(again.ticket.poll, asked.ticket.poll, "whoever asked is still waiting for that poll");
    rig.deliver(&back(&asked, 0)).await;
    assert_eq!(
        Leasing::new(&rig.context).lease(1).await.unwrap(),
        [],
        "a repeated hand-back does not end the new lease"
    );
    rig.deliver(&back(&again, 3_600_000)).await;
    assert_eq!((Leasing::new(&scheduler).lease(1).await.unwrap(), rig.log(source).await), (vec![], vec![]));
}

async fn a_lost_child_fails_its_source_and_is_read_by_the_next_poll(rig: &Rig) {
    let source = rig.add("news", "sitemap").await;
    let child = "<sitemap><loc>https://news.example/child</loc><lastmod>2020-01-01</lastmod></sitemap>";
    assert!(!rig.poll(source, &format!("<sitemapindex>{child}</sitemapindex>")).await.done);
    lose(rig, &next_job(&rig.context).await).await;
    assert_eq!(rig.source(source).await.last_poll.unwrap().reason, Some(Reason::Lost));
    rig.deliver(&found(&rig.job(source).await, Finding::NotModified)).await;
    rig.deliver(&read(&next_job(&rig.context).await, "https://news.example/a", &[])).await;
    assert_eq!(rig.source(source).await.last_poll.unwrap().outcome, Some(Outcome::New));
}

on_both!(
    a_repeated_report_changes_nothing,
    a_replay_takes_the_place_of_its_parked_poll_unless_a_good_one_has_followed,
    a_lost_job_is_due_again_and_its_late_report_only_adds_entries,
    a_job_that_is_lost_again_and_again_backs_off,
    an_overtaken_report_adds_entries_but_undoes_no_edit_stamp_or_schedule,
    a_report_on_an_old_stamp_or_old_options_earns_no_receipt_and_makes_the_source_due,
    a_report_for_a_removed_source_stores_nothing,
    a_job_that_is_handed_back_is_no_poll_and_is_leased_again,
    a_lost_child_fails_its_source_and_is_read_by_the_next_poll
);
