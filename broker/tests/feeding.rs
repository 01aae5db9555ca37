//! The broker between a scripted updater and a scripted fetcher.

use std::sync::Arc;
use std::time::Duration;

use shinchaku_shared::ids::{Digest, PollId, SourceId, TargetId};
use shinchaku_shared::message::{Access, Finding, Job, LeaseReply, LeaseRequest, ReadAs, Report, Ticket};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::queue::Inbox;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_shared::worker::Stage;
use tokio::task::JoinHandle;
use tokio::time::timeout;

const HOUR: Duration = Duration::from_secs(3600);

fn job(poll: i64, host: &str, pace: Duration) -> Job {
    let url = shinchaku_shared::address::parse(&format!("http://{host}/{poll}")).unwrap();
    let ticket = Ticket {
        poll: PollId(poll),
        source: SourceId(poll),
        source_added: Time(0),
        target: TargetId(poll),
        stamp: None,
        options: Digest(0),
        deadline: Time::now() + 24 * HOUR,
        ..Ticket::default()
    };
    let access = Access::plain(url.clone());
    Job { ticket, url, access, read_as: ReadAs::default(), pace, fresh_stamp: false, robots: None, control: None }
}

fn start() -> (Stage, JoinHandle<anyhow::Result<()>>) {
    let stage = Stage::in_process(Arc::new(Settings::from_flags([]).unwrap()), Shutdown::new());
    (stage.clone(), tokio::spawn(shinchaku_broker::run(stage)))
}

async fn grant(stage: &Stage, jobs: Vec<Job>) {
    stage.queue.requests::<LeaseRequest>().next().await.1.reply(&LeaseReply { jobs }).await;
}

async fn fetch(inbox: &mut Inbox<Job>, count: usize) -> Vec<i64> {
    let mut polls = Vec::new();
    for _ in 0..count {
        let (job, ack) = inbox.next().await;
        ack.done().await;
        polls.push(job.ticket.poll.0);
    }
    polls
}

#[tokio::test]
async fn a_slow_host_holds_up_only_its_own_jobs_and_those_are_handed_back_at_the_end() {
    let (stage, broker) = start();
    let mut jobs = stage.queue.inbox::<Job>(8);
    grant(&stage, vec![job(1, "a.test", HOUR), job(2, "a.test:8080", HOUR), job(3, "b.test", HOUR)]).await;
    grant(&stage, vec![job(4, "b.test", HOUR), job(5, "c.test", HOUR)]).await;
    assert_eq!(fetch(&mut jobs, 3).await, [1, 3, 5]);

    stage.shutdown.cancel();
    broker.await.unwrap().unwrap();
    assert!(jobs.try_next().is_none());
    let mut reports = stage.queue.inbox::<Report>(8);
    for poll in [2, 4] {
        let (report, ack) = reports.try_next().unwrap();
        assert_eq!((report.ticket.poll.0, report.finding), (poll, Finding::HandedBack { wait: Duration::ZERO }));
        ack.done().await;
    }
}

#[tokio::test]
async fn a_hosts_jobs_follow_in_order_and_one_past_its_deadline_is_dropped() {
    let (stage, _broker) = start();
    let mut granted: Vec<Job> = (1..=4).map(|poll| job(poll, "a.test", Duration::from_millis(10))).collect();
    granted[1].ticket.deadline = Time(0);
    grant(&stage, granted).await;
    assert_eq!(fetch(&mut stage.queue.inbox(8), 3).await, [1, 3, 4]);
}

#[tokio::test]
async fn nothing_is_leased_while_jobs_pile_up() {
    let (stage, _broker) = start();
    grant(&stage, (0..64).map(|poll| job(poll, "a.test", Duration::ZERO)).collect()).await;
    let mut requests = stage.queue.requests::<LeaseRequest>();
    assert!(timeout(Duration::from_millis(100), requests.next()).await.is_err());

    fetch(&mut stage.queue.inbox(8), 64).await;
    assert!(requests.next().await.0.limit >= 64);
}

#[tokio::test]
async fn a_request_that_goes_unanswered_is_made_again() {
    let (stage, _broker) = start();
    drop(stage.queue.requests::<LeaseRequest>().next().await);
    grant(&stage, vec![job(1, "a.test", HOUR)]).await;
    assert_eq!(fetch(&mut stage.queue.inbox(8), 1).await, [1]);
}
