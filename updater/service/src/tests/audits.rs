//! Audits that nobody asks for.

use shinchaku_records::Verdict;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::{Finding, Job, JobKind};
use shinchaku_shared::time::{DAY, Time};

use super::on_both;
use super::rig::{Rig, found, next_job, read};

fn page(ages: &[u32]) -> String {
    let row = |age: &u32| {
        let day = (Time::now() - DAY * *age).timestamp().strftime("%F");
        format!("<li>{day} <a href='/news/{age}'>The board publishes report number {age}</a></li>")
    };
    format!("<html><body><h1>News</h1><ul>{}</ul></body></html>", ages.iter().map(row).collect::<String>())
}

/// Answers polls with 304 until one begins an audit. Returns how many those were, and the audit's job.
async fn poll_until_audit(rig: &Rig, source: SourceId) -> (usize, Job) {
    for polls in 1..20 {
        let poll = rig.deliver(&found(&rig.job(source).await, Finding::NotModified)).await.0.unwrap();
        if poll.pending_audit.is_some() {
            return (polls, next_job(&rig.context).await);
        }
    }
    panic!("no audit began");
}

async fn an_audit_comes_by_itself_and_gives_a_source_time_to_catch_up_before_it_doubts(rig: &Rig) {
    let source = rig.add("news", "page").await;
    rig.execute("UPDATE sources SET added = added - 8 * 86400000").await;
    rig.poll(source, &page(&[10, 11, 12])).await;
    let (polls, job) = poll_until_audit(rig, source).await;
    assert_eq!((polls, job.ticket.kind, job.read_as.select.as_ref()), (11, JobKind::Audit, None));
    rig.deliver(&read(&job, &page(&[0, 10, 11]), &[])).await;
    let lagging = rig.source(source).await;
    assert_eq!((lagging.last_audit.unwrap().verdict, lagging.doubt), (Verdict::Behind, None));
    assert!(!rig.entries(source).await.pop().unwrap().initial);

    let year = Time::now().timestamp().strftime("%Y");
    rig.execute(&format!("UPDATE targets SET state = replace(state, '\"began\":\"{year}', '\"began\":\"2020')")).await;
    let (polls, job) = poll_until_audit(rig, source).await;
    rig.deliver(&read(&job, &page(&[0, 10, 11]), &[])).await;
    assert_eq!((polls, rig.source(source).await.doubt.is_some()), (12, true));
}

on_both!(an_audit_comes_by_itself_and_gives_a_source_time_to_catch_up_before_it_doubts);
