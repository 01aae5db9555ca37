//! A running fetcher, with the test in the place of the other stages.

use std::sync::Arc;
use std::time::Duration;

use shinchaku_fetcher::Cache;
use shinchaku_shared::ids::{Digest, PollId, SourceId, Stamp, TargetId};
use shinchaku_shared::message::{
    Access, Document, Fetch, Finding, Job, ReadAs, Receipt, Receipts, Remembered, Report, Ticket,
};
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::queue::Inbox;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_shared::worker::Stage;
use tokio::task::JoinHandle;
use url::Url;

/// Reached only by a test that is failing.
pub(crate) const GIVE_UP: Duration = Duration::from_mins(1);

/// Loopback is allowed and there is no pause, unless the flags say otherwise.
pub(crate) fn settings(flags: &[&str]) -> Arc<Settings> {
    let defaults = [["--allow-private", "127.0.0.0/8"], ["--host-delay", "0s"]];
    let defaults = defaults.into_iter().filter(|[name, _]| !flags.contains(name)).flatten();
    Arc::new(Settings::from_flags(defaults.chain(flags.iter().copied())).unwrap())
}

pub(crate) fn job(url: &Url) -> Job {
    let ticket = Ticket {
        poll: PollId(1),
        source: SourceId(1),
        source_added: Time(0),
        target: TargetId(Stamp::random().0),
        stamp: None,
        options: Digest(0),
        deadline: Time::now() + 2 * GIVE_UP,
        ..Ticket::default()
    };
    let (url, access, read_as) = (url.clone(), Access::plain(url.clone()), ReadAs::default());
    Job { ticket, url, access, read_as, pace: Duration::ZERO, fresh_stamp: false, robots: None, control: None }
}

pub(crate) async fn until(condition: impl Fn() -> bool) {
    let waiting = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(GIVE_UP, waiting).await.expect("the condition came true");
}

/// What the fetcher sent on for a job.
#[derive(Debug)]
pub(crate) enum Sent {
    Document(Box<Document>),
    Report(Box<Report>),
}

impl Sent {
    pub(crate) fn document(self) -> Document {
        let Sent::Document(document) = self else { panic!("not a document: {self:?}") };
        *document
    }

    pub(crate) fn report(self) -> Report {
        let Sent::Report(report) = self else { panic!("not a report: {self:?}") };
        *report
    }

    pub(crate) fn failure(self) -> (Failure, Fetch) {
        match self.report() {
            Report { finding: Finding::Failed(failure), fetch, .. } => (failure, fetch),
            report => panic!("not a failure: {report:?}"),
        }
    }
}

pub(crate) struct Rig {
    pub stage: Stage,
    documents: Inbox<Document>,
    reports: Inbox<Report>,
    running: JoinHandle<anyhow::Result<()>>,
    _folder: Option<tempfile::TempDir>,
}

impl Rig {
    pub(crate) fn start(flags: &[&str]) -> Rig {
        let folder = tempfile::tempdir().unwrap();
        let rig = Rig::with(Cache::embedded(folder.path().join("cache")).unwrap(), flags);
        Rig { _folder: Some(folder), ..rig }
    }

    pub(crate) fn with(cache: Cache, flags: &[&str]) -> Rig {
        shinchaku_shared::process::prepare("off");
        let stage = Stage::in_process(settings(flags), Shutdown::new());
        let running = tokio::spawn(shinchaku_fetcher::run(stage.clone(), cache));
        Rig { documents: stage.queue.inbox(1), reports: stage.queue.inbox(1), stage, running, _folder: None }
    }

    pub(crate) async fn send(&self, job: &Job) {
        self.stage.queue.send(job).await.unwrap();
    }

    pub(crate) async fn next(&mut self) -> Sent {
        let (sent, ack) = tokio::select! {
            (document, ack) = self.documents.next() => (Sent::Document(Box::new(document)), ack),
            (report, ack) = self.reports.next() => (Sent::Report(Box::new(report)), ack),
            () = tokio::time::sleep(GIVE_UP) => panic!("the fetcher sent nothing"),
        };
        ack.done().await;
        sent
    }

    pub(crate) async fn poll(&mut self, job: &Job) -> Sent {
        self.send(job).await;
        self.next().await
    }

    /// Polls a job and sends the receipt, as if its document had been committed. Returns the job that would follow.
    pub(crate) async fn commit(&mut self, job: &Job) -> Job {
        let Document { fetch, .. } = self.poll(job).await.document();
        let (target, stamp) = (job.ticket.target, Stamp::random());
        let document = Some(Remembered { body_hash: fetch.body_hash, seen: vec![Digest(11)] });
        self.stage.queue.offer(&Receipts(vec![Receipt { target, stamp, validators: fetch.validators, document }]));
        let robots = fetch.robots.and_then(|verdict| verdict.file).map(|file| file.digest);
        Job { ticket: Ticket { stamp: Some(stamp), ..job.ticket.clone() }, fresh_stamp: true, robots, ..job.clone() }
    }

    pub(crate) async fn stop(self) {
        self.stage.shutdown.cancel();
        self.running.await.unwrap().unwrap();
    }
}
