//! Ending the jobs that no report will come for.

use shinchaku_rules::ingest::LOST_WAITS;
use shinchaku_rules::model::JobRow;
use shinchaku_shared::codec;
use shinchaku_shared::ids::Stamp;
use shinchaku_shared::message::{Finding, Parked};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::queue::QueueName;
use shinchaku_shared::time::Time;
use shinchaku_store as store;

use crate::context::{Context, Mode};
use crate::dead;
use crate::error::Result;
use crate::ingest::{ingest, ingest_and_commit};
use crate::leasing::{is_quarantined, jobs_of, reports};

const STEP: usize = 500;

/// Ending the jobs that no report will come for.
#[derive(Clone, Copy)]
pub(crate) struct LostJobs<'a> {
    context: &'a Context,
}

impl<'a> LostJobs<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        LostJobs { context }
    }

    /// Ends the jobs whose leases have run out.
    pub(crate) async fn expire_leases(self) -> Result<()> {
        loop {
            let expired = store::jobs::expired(&mut self.context.store.read().await?, Time::now(), STEP).await?;
            let lease = shinchaku_shared::duration::show(self.context.settings().lease);
            let message = format!("no report came within the lease of {lease}; a worker may have stopped");
            self.end_jobs(&expired, Finding::Failed(Failure::new(Reason::Lost, message))).await?;
            if expired.len() < STEP {
                return Ok(());
            }
        }
    }

    /// Ends the jobs that the last process on this folder held when it stopped. A job that was held at each of the last
    /// crashes is parked. That happens once, and its source then goes on backing off.
    pub(crate) async fn end_last_run(self) -> Result<()> {
        if self.context.mode == Mode::Cluster {
            return Ok(());
        }
        let mut rows = store::jobs::held_by(&mut self.context.store.read().await?, self.context.holder).await?;
        if rows.is_empty() {
            return Ok(());
        }
        let mut tx = self.context.store.write().await?;
        let stopped = Failure::new(Reason::Lost, "the process that was polling it stopped before it had finished");
        let arrivals = reports(&mut tx, &rows, |_| Finding::Failed(stopped.clone())).await?;
        let mut targets =
            store::targets::by_ids(&mut tx, rows.iter().map(|row| row.target).collect::<Vec<_>>()).await?;
        let crashes = LOST_WAITS.len() as u32 + 1;
        targets.retain(|_, target| is_quarantined(target));
        rows.retain(|row| targets.contains_key(&row.target));
        for job in jobs_of(self.context, &mut tx, &rows, &targets).await? {
            let cause = format!("the process died {crashes} times in a row while it was polling this");
            let (key, queue, payload) = (Stamp::random().0, QueueName::Jobs.to_string(), codec::encode(&job).into());
            let parked = Parked { key, queue, cause, attempts: crashes, at: tx.now, payload };
            dead::keep(&mut tx, &parked).await?;
        }
        ingest_and_commit(self.context, tx, &arrivals).await.map(drop)
    }

    /// Ends the jobs that were in the queues of this process.
    pub(crate) async fn end_own_jobs(self, finding: Finding) -> Result<()> {
        if self.context.mode == Mode::Cluster {
            return Ok(());
        }
        let jobs = store::jobs::held_by(&mut self.context.store.read().await?, self.context.holder).await?;
        self.end_jobs(&jobs, finding).await
    }

    async fn end_jobs(self, jobs: &[JobRow], finding: Finding) -> Result<()> {
        if !jobs.is_empty() {
            let arrivals = reports(&mut self.context.store.read().await?, jobs, |_| finding.clone()).await?;
            ingest(self.context, &arrivals).await?;
        }
        Ok(())
    }
}
