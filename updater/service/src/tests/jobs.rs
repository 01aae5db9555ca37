//! Kinds of job: the order in which they are leased, who may be given them, and parking them.

use std::time::Duration;

use shinchaku_records::Replay;
use shinchaku_rules::model::Target;
use shinchaku_shared::codec;
use shinchaku_shared::ids::{SourceId, TargetId};
use shinchaku_shared::message::{Finding, Heartbeat, Item, JobKind, LeaseRequest, Parked, Reading, Role};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::queue::QueueName;
use shinchaku_shared::time::Time;
use shinchaku_store as store;

use super::on_both;
use super::rig::{Rig, found, next_job};
use crate::leasing::Leasing;
use crate::scheduling::ask;
use crate::stage::Loops;
use crate::workers::Workers;
use crate::{Mode, ParkedMessages};

/// Gives the source a target of this kind, with a waiting job.
async fn add_job(rig: &Rig, source: SourceId, kind: JobKind) -> TargetId {
    let mut tx = rig.context.store.write().await.unwrap();
    let url = Some(format!("https://news.example/{kind}").parse().unwrap());
    let target =
        Target { id: TargetId(tx.next_id()), source, kind, url, host: "news.example".into(), ..Target::default() };
    store::targets::put(&mut tx, vec![target.clone()]).await.unwrap();
    ask(&mut tx, std::slice::from_ref(&target)).await.unwrap();
    tx.commit().await.unwrap();
    target.id
}

async fn a_poll_that_is_due_goes_before_audits_and_those_before_articles(rig: &Rig) {
    let (source, server) = (rig.add("news", "feed").await, rig.another(Mode::Serve).await.unwrap());
    for kind in [JobKind::Article, JobKind::Audit] {
        add_job(rig, source, kind).await;
    }
    for kind in [JobKind::Poll, JobKind::Audit, JobKind::Article] {
        let job = next_job(&server).await;
        assert_eq!(job.ticket.kind, kind);
        rig.deliver(&found(&job, Finding::NotModified)).await;
    }
}

async fn every_kind_of_job_is_parked_and_replayed(rig: &Rig) {
    let source = rig.add("news", "feed").await;
    for (key, kind) in (1..).zip(JobKind::ALL) {
        if *kind == JobKind::Article {
            rig.edit(source, "full_text", true.into()).await;
            let job = rig.job(source).await;
            let item = Item { link: Some("https://news.example/1".into()), ..Item::default() };
            let reading = Reading { items: vec![item], ..Reading::default() };
            rig.deliver(&found(&job, Finding::Read(Box::new(reading)))).await;
        } else if *kind != JobKind::Poll {
            add_job(rig, source, *kind).await;
        }
        let job = if *kind == JobKind::Poll { rig.job(source).await } else { next_job(&rig.context).await };
        let (queue, payload) = (QueueName::Jobs.to_string(), codec::encode(&job).into());
        let parked = Parked { key, queue, cause: "a test".into(), attempts: 3, at: Time::now(), payload };
        let messages = ParkedMessages::new(&rig.context);
        messages.park(&parked).await.unwrap();
        assert_eq!(rig.log(source).await.last().unwrap().reason, Some(Reason::Internal));

        let replayed = messages.replay(Replay { all: true, ..Replay::default() }).await.unwrap();
        let mut again = next_job(&rig.context).await;
        assert_eq!(replayed.polls, [again.ticket.poll]);
        if *kind == JobKind::Audit {
            // An audit begins with a poll.
            rig.deliver(&found(&again, Finding::NotModified)).await;
            again = next_job(&rig.context).await;
        } else {
            assert_eq!(again.url, job.url);
        }
        assert_eq!(again.ticket.kind, *kind);
        rig.deliver(&found(&again, Finding::NotModified)).await;
    }
}

async fn a_job_that_a_running_worker_could_not_read_is_not_leased(rig: &Rig) {
    let (source, updater) = (rig.add("news", "feed").await, rig.another(Mode::Cluster).await.unwrap());
    let hear = async |message_version| {
        let heartbeat = Heartbeat { role: Role::Parser, name: "old".into(), message_version, ..heartbeat() };
        Workers::new(&updater).hear(vec![heartbeat]).await.unwrap();
    };
    hear(None).await;
    let poll = next_job(&updater).await;
    assert_eq!(codec::version_of(&poll), 1);
    rig.deliver(&found(&poll, Finding::NotModified)).await;

    add_job(rig, source, JobKind::Audit).await;
    assert_eq!(Leasing::new(&updater).lease(10).await.unwrap(), []);
    assert!(rig.log(source).await.pop().unwrap().message.unwrap().contains("newer release"));

    hear(Some(codec::NEWEST_VERSION)).await;
    add_job(rig, source, JobKind::Audit).await;
    assert_eq!(next_job(&updater).await.ticket.kind, JobKind::Audit);
}

async fn a_lease_that_comes_too_late_for_its_broker_is_given_again(rig: &Rig) {
    let (source, server) = (rig.add("news", "feed").await, rig.another(Mode::Serve).await.unwrap());
    let ask = async |patience| server.stage.queue.ask(&LeaseRequest { limit: 1, wait: patience }, patience).await;
    let broker = async {
        let busy = server.store.write().await.unwrap();
        assert!(ask(Duration::from_millis(500)).await.is_err());
        busy.commit().await.unwrap();
        ask(Duration::from_secs(60)).await.unwrap().jobs
    };
    tokio::select! {
        jobs = broker => assert_eq!(jobs[0].ticket.source, source),
        () = Loops::new(&server).answer_leases() => unreachable!("it runs until the shutdown"),
    }
}

/// A heartbeat as the first release sends it.
fn heartbeat() -> Heartbeat {
    codec::decode(&codec::encode(&(Role::Broker, "", "0.1.0", Time(0), Time(0), None::<String>, false))).unwrap()
}

on_both!(
    a_lease_that_comes_too_late_for_its_broker_is_given_again,
    a_poll_that_is_due_goes_before_audits_and_those_before_articles,
    every_kind_of_job_is_parked_and_replayed,
    a_job_that_a_running_worker_could_not_read_is_not_leased
);
