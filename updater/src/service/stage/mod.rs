//! The updater as a stage of the pipeline: the loops that take its messages and keep its clock.

mod leases;
mod reports;
mod stalls;

use std::time::Duration;

use shinchaku_shared::message::{Finding, Heartbeat, Parked};
use shinchaku_shared::queue::Lane;
use shinchaku_shared::time::Time;
use tokio::time::sleep;

pub(super) use self::stalls::Stalls;
use super::{Mode, Result, Updater};

const RETRY: Duration = Duration::from_millis(500);
const UPKEEP_EVERY: Duration = Duration::from_secs(600);

impl Updater {
    /// Runs the stage until the shutdown, and finishes the work in hand.
    pub async fn run(&self) -> anyhow::Result<()> {
        self.persist("ending the jobs of the last run", || self.end_last_run()).await;
        let upkeep = async {
            while self.mode != Mode::Command && !self.stage.shutdown.is_cancelled() {
                self.persist("upkeep", || self.keep_up(Time::now())).await;
                self.pause(UPKEEP_EVERY.min(self.settings().retention.unwrap_or(UPKEEP_EVERY))).await;
            }
        };
        tokio::join!(
            self.take_reports(),
            self.answer_leases(),
            self.watch_leases(),
            self.take_parked(),
            self.keep_notifying(),
            self.take_heartbeats(),
            self.keep_subscribed(),
            upkeep
        );
        self.persist("handing jobs back", || self.end_own_jobs(Finding::HandedBack { wait: Duration::ZERO })).await;
        self.notify_before_leaving().await;
        if self.mode == Mode::Command {
            self.persist("upkeep", || self.keep_up(Time::now())).await;
        }
        self.store.close().await;
        Ok(())
    }

    /// Tries `work` again for as long as a service is down. `None` if the shutdown came first.
    async fn through_outages<T, F: Future<Output = Result<T>>>(
        &self,
        mut work: impl FnMut() -> F,
    ) -> Option<Result<T>> {
        let mut stall = None;
        loop {
            match work().await {
                Err(error) if error.is_outage() => {
                    if self.stalls.longer_than(Duration::ZERO).is_none() {
                        tracing::warn!("{error}; waiting");
                    }
                    stall.get_or_insert_with(|| self.stalls.begin(error.to_string())).go_on(error.to_string());
                    self.stage.set_trouble(self.stalls.longer_than(Duration::ZERO));
                    self.pause(RETRY).await?;
                }
                done => {
                    if stall.take().is_some() {
                        self.stage.set_trouble(self.stalls.longer_than(Duration::ZERO));
                    }
                    return Some(done);
                }
            }
        }
    }

    /// As [`Updater::through_outages`], for work whose failure can only be logged.
    pub(super) async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        what: &str,
        work: impl FnMut() -> F,
    ) -> Option<T> {
        self.through_outages(work).await?.inspect_err(|error| tracing::error!("{what} failed: {error}")).ok()
    }

    /// `None` if the shutdown came first.
    pub(super) async fn pause(&self, time: Duration) -> Option<()> {
        self.stage.shutdown.run_until_cancelled(sleep(time)).await
    }

    async fn watch_leases(&self) {
        let lease = self.settings().lease;
        while self.pause((lease / 4).min(Duration::from_secs(5))).await.is_some() {
            // After an outage of ours, the reports of overdue jobs are waiting on the queue. They go first.
            let is_catching_up = self.stage.queue.depth(Lane::Reports).await != Some(0);
            if !is_catching_up || Time::now().since(self.started) > lease * 2 {
                self.persist("ending lost jobs", || self.expire_leases()).await;
            }
        }
    }

    async fn take_parked(&self) {
        let mut inbox = self.stage.queue.inbox::<Parked>(4);
        while let Some((parked, ack)) = self.stage.shutdown.run_until_cancelled(inbox.next()).await {
            match self.through_outages(|| self.park(&parked)).await {
                Some(Ok(())) => ack.done().await,
                Some(Err(error)) => ack.failed(error.to_string()).await,
                None => ack.release().await,
            }
        }
    }

    async fn take_heartbeats(&self) {
        let mut inbox = self.stage.queue.inbox::<Heartbeat>(64);
        while let Some(first) = self.stage.shutdown.run_until_cancelled(inbox.next()).await {
            let (heartbeats, acks): (Vec<_>, Vec<_>) =
                [first].into_iter().chain(std::iter::from_fn(|| inbox.try_next())).unzip();
            // The next ones will say the same.
            if let Err(error) = self.hear(heartbeats).await {
                tracing::debug!("heartbeats were not stored: {error}");
            }
            for ack in acks {
                ack.done().await;
            }
        }
    }
}
