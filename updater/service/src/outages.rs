//! Waiting out an outage, and knowing which work is waiting and why.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use shinchaku_shared::worker::Stage;

use crate::error::Result;

const RETRY_EVERY: Duration = Duration::from_millis(500);

pub(crate) struct Outages {
    stage: Stage,
    /// The cause of each wait, by when it began. Small writes may succeed on a full disk while a large one waits, so
    /// one piece of work that goes on says nothing of the others.
    causes: Mutex<BTreeMap<Instant, String>>,
}

impl Outages {
    pub(crate) fn new(stage: Stage) -> Outages {
        Outages { stage, causes: Mutex::default() }
    }

    /// Tries `work` again for as long as a service is down. `None` if the shutdown came first.
    pub(crate) async fn retry<T, F: Future<Output = Result<T>>>(
        &self,
        mut work: impl FnMut() -> F,
    ) -> Option<Result<T>> {
        let mut wait = None;
        loop {
            match work().await {
                Err(error) if error.is_outage() => {
                    if self.longer_than(Duration::ZERO).is_none() {
                        tracing::warn!("{error}; waiting");
                    }
                    let since = wait.get_or_insert_with(|| self.begin(error.to_string())).since;
                    self.causes().insert(since, error.to_string());
                    self.stage.set_trouble(self.longer_than(Duration::ZERO));
                    self.stage.shutdown.run_until_cancelled(tokio::time::sleep(RETRY_EVERY)).await?;
                }
                done => {
                    if wait.take().is_some() {
                        self.stage.set_trouble(self.longer_than(Duration::ZERO));
                    }
                    return Some(done);
                }
            }
        }
    }

    /// As [`Outages::retry`], for work whose own failure can only be logged. `what` names it in the log.
    pub(crate) async fn retry_and_log<T, F: Future<Output = Result<T>>>(
        &self,
        what: &str,
        work: impl FnMut() -> F,
    ) -> Option<T> {
        self.retry(work).await?.inspect_err(|error| tracing::error!("{what} failed: {error}")).ok()
    }

    /// The cause of the longest wait, if that has lasted for `time`.
    pub(crate) fn longer_than(&self, time: Duration) -> Option<String> {
        self.causes().first_key_value().filter(|(since, _)| since.elapsed() >= time).map(|(_, cause)| cause.clone())
    }

    fn begin(&self, cause: String) -> Wait<'_> {
        let (mut causes, mut since) = (self.causes(), Instant::now());
        while causes.contains_key(&since) {
            since += Duration::from_nanos(1);
        }
        causes.insert(since, cause);
        Wait { outages: self, since }
    }

    fn causes(&self) -> MutexGuard<'_, BTreeMap<Instant, String>> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One wait. It ends when this is dropped.
struct Wait<'a> {
    outages: &'a Outages,
    since: Instant,
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.outages.causes().remove(&self.since);
    }
}
