//! Answering the brokers.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use shinchaku_shared::message::{Fetch, Finding, Job, LeaseReply, LeaseRequest, Report};
use shinchaku_shared::queue::Replier;
use shinchaku_shared::time::Time;
use tokio::time::timeout;

use crate::service::ingest::Arrival;
use crate::service::{Mode, Result, Updater};

impl Updater {
    pub(super) async fn answer_leases(&self) {
        let (mut requests, mut open) = (self.stage.queue.requests::<LeaseRequest>(), FuturesUnordered::new());
        loop {
            tokio::select! {
                (request, replier) = requests.next() => open.push(self.answer(request, replier)),
                Some(()) = open.next() => {}
                () = self.stage.shutdown.cancelled() => break,
            }
        }
        open.count().await;
    }

    async fn answer(&self, request: LeaseRequest, replier: Replier<LeaseRequest>) {
        let jobs = self.persist("leasing", || self.lease_when_due(&request, &replier)).await;
        if jobs.is_none() {
            self.pause(request.wait).await;
        }
        match jobs {
            // The database was slower than the broker's patience.
            Some(jobs) if !jobs.is_empty() && self.mode == Mode::Cluster && !replier.is_awaited() => {
                self.take_back(jobs).await;
            }
            jobs => replier.reply(&LeaseReply { jobs: jobs.unwrap_or_default() }).await,
        }
    }

    /// Ends leases that nobody will hear of, which would else have to run out.
    async fn take_back(&self, jobs: Vec<Job>) {
        let (fetch, finding) =
            (Fetch { at: Time::now(), ..Fetch::default() }, Finding::HandedBack { wait: Duration::ZERO });
        let report = |job: Job| Report { ticket: job.ticket, fetch: fetch.clone(), finding: finding.clone() };
        let arrivals: Vec<Arrival> = jobs.into_iter().map(report).map(Arrival::polled).collect();
        self.persist("taking back jobs", || self.ingest(&arrivals)).await;
    }

    /// Holds the request until there are jobs, or its wait is over.
    async fn lease_when_due(&self, request: &LeaseRequest, replier: &Replier<LeaseRequest>) -> Result<Vec<Job>> {
        let (end, mut commits) = (Time::now() + request.wait, self.store.commits());
        // Only in a cluster can another process make a job ready.
        let look_again = if self.mode == Mode::Cluster { crate::service::polls::LOOK_AGAIN } else { request.wait };
        while replier.is_awaited() && !self.stage.shutdown.is_cancelled() {
            commits.mark_unchanged();
            let next = self.next_lease().await?.unwrap_or(Time(i64::MAX));
            if next <= Time::now() && request.limit > 0 {
                let jobs = self.lease(request.limit as usize).await?;
                if !jobs.is_empty() {
                    return Ok(jobs);
                }
            }
            let now = Time::now();
            if now >= end {
                break;
            }
            let wait =
                next.min(end).since(now).clamp(Duration::from_millis(1), look_again.max(Duration::from_millis(1)));
            self.stage.shutdown.run_until_cancelled(timeout(wait, commits.changed())).await;
        }
        Ok(Vec::new())
    }
}
