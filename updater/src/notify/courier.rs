//! Emptying the outbox.
//!
//! Each recipient has a task of its own, so a dead one delays no other. The task holds a short lease on its
//! notification and renews it while it works: two updaters never send to one recipient at once, and what a killed one
//! had in hand goes out seconds later.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shinchaku_shared::ids::Stamp;
use shinchaku_shared::time::Time;
use shinchaku_shared::worker::Stage;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::retry::{self, FIRST_WAIT};
use super::send::{Undelivered, send};
use crate::store::{Letter, NotificationRow, Owed, Result, Store, StoreError, Tx};

const LEASE: Duration = Duration::from_secs(6);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// A transaction waits its turn behind those that store entries, so one for each letter would fall behind them for
/// good. Up to so many letters go out between two, or as many as are begun within the time.
const RUN_LETTERS: usize = 32;
const RUN_TIME: Duration = Duration::from_millis(500);
/// How long an attempt in hand may go on after the shutdown.
const PARTING: Duration = Duration::from_secs(3);
/// A command gives up on a recipient after so many refusals in a row, or when it is told to wait longer than this.
const COMMAND_REFUSALS: u32 = 3;
const COMMAND_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Courier {
    store: Store,
    stage: Stage,
    holder: i64,
    owed: Arc<Notify>,
}

/// How long a recipient is sent to.
#[derive(Clone, Copy)]
enum Pass {
    /// Until nothing is due, an attempt fails, or the shutdown comes.
    Running,
    /// At the end of a command: what was due at this time gets its attempt.
    Last(Time),
}

impl Courier {
    /// `holder` marks its leases. Unless it is 0, no other living process has it.
    pub(crate) fn new(store: Store, stage: Stage, holder: i64) -> Courier {
        Courier { store, stage, holder: if holder == 0 { Stamp::random().0 } else { holder }, owed: Arc::default() }
    }

    /// Tells it that more is owed. Call it after the commit.
    pub(crate) fn wake(&self) {
        self.owed.notify_one();
    }

    /// Delivers until the shutdown. What other processes owe is noticed within `look_every`.
    pub(crate) async fn run(&self, look_every: Duration) {
        report(self.release_own().await);
        let (mut tasks, mut busy) = (JoinSet::new(), HashMap::new());
        loop {
            let turns = report(self.turns().await);
            let (now, mut wait) = (Time::now(), if turns.is_some() { look_every } else { FIRST_WAIT });
            for (id, at) in turns.into_iter().flatten() {
                if at > now {
                    wait = wait.min(at.since(now));
                } else if !busy.values().any(|other| *other == id) {
                    busy.insert(tasks.spawn(self.clone().attend(id, Pass::Running)).id(), id);
                }
            }
            tokio::select! {
                () = self.stage.shutdown.cancelled() => break,
                () = self.owed.notified() => {}
                () = sleep(wait) => {}
                Some(ended) = tasks.join_next_with_id() => {
                    busy.remove(&ended.map_or_else(|error| error.id(), |(task, ())| task));
                }
            }
        }
        // A lease that cannot be given back in time runs out by itself.
        let _ = tokio::time::timeout(PARTING, async { while tasks.join_next().await.is_some() {} }).await;
    }

    /// Tries what is due now, once.
    pub(crate) async fn last_pass(&self) {
        let turns = report(self.turns().await).unwrap_or_default();
        if !turns.is_empty() {
            report(self.release_own().await);
        }
        let pass = Pass::Last(Time::now());
        turns.into_iter().map(|(id, _)| self.clone().attend(id, pass)).collect::<JoinSet<()>>().join_all().await;
    }

    async fn turns(&self) -> Result<Vec<(i64, Time)>> {
        self.store.read().await?.turns().await
    }

    /// Ends the leases that an earlier process with the same holder has left.
    async fn release_own(&self) -> Result<()> {
        let mut tx = self.store.write().await?;
        tx.release_notifications(self.holder).await?;
        tx.commit().await
    }

    async fn attend(self, id: i64, pass: Pass) {
        let went_well = report(self.empty(id, pass).await) == Some(true);
        // However much a dead recipient is owed, it gets one attempt a second at most.
        if !went_well && matches!(pass, Pass::Running) {
            self.stage.shutdown.run_until_cancelled(sleep(FIRST_WAIT)).await;
        }
    }

    /// Sends a recipient's letters one after another. Returns whether the last attempt, if any, succeeded.
    async fn empty(&self, id: i64, pass: Pass) -> Result<bool> {
        let mut tx = self.store.write().await?;
        let is_ours = self.hold(&mut tx, id).await?;
        let Some(mut notification) = tx.notification(id).await?.filter(|_| is_ours) else {
            return tx.commit().await.map(|()| true);
        };
        let (mut failure, mut failures) = (None::<Undelivered>, 0);
        loop {
            let rest = failure.as_ref().and_then(Undelivered::rest).unwrap_or_default();
            let due_by = match pass {
                Pass::Running => (failure.is_none() && !self.stage.shutdown.is_cancelled()).then_some(tx.now),
                Pass::Last(time) => {
                    let answers = failure.as_ref().is_none_or(|failure| failure.refused);
                    (answers && failures < COMMAND_REFUSALS && rest <= COMMAND_WAIT).then_some(time)
                }
            };
            // The first success after an outage may make earlier letters due.
            let limit = if notification.failures > 0 { 1 } else { RUN_LETTERS };
            let mut letters = match due_by {
                Some(time) => tx.next_owed(id, time, limit).await?,
                None => Vec::new(),
            };
            if letters.is_empty() {
                let until = if rest.is_zero() { Time(0) } else { tx.now + rest };
                tx.release_notification(id, self.holder, until).await?;
                return tx.commit().await.map(|()| failure.is_none());
            }
            tx.commit().await?;
            let delivered;
            (delivered, failure) = self.send_run(&notification, &letters, rest).await;
            failures = if failure.is_some() { failures + 1 } else { 0 };
            let is_told = matches!(pass, Pass::Running) && notification.failures > 0;
            if let Some(failure) = failure.as_ref().filter(|_| failures == 1 && !is_told) {
                tracing::warn!("notification {id} was not delivered, and will be tried again: {}", failure.cause);
            }
            tx = self.store.write().await?;
            let is_ours = self.hold(&mut tx, id).await?;
            // A success counts even if the lease has passed to another, who then need not send the letter again.
            for owed in letters.drain(..delivered) {
                retry::record(&mut tx, &mut notification, owed, None).await?;
            }
            if let Some(owed) = letters.into_iter().next().filter(|_| is_ours && failure.is_some()) {
                retry::record(&mut tx, &mut notification, owed, failure.as_ref()).await?;
            }
            if !is_ours {
                return tx.commit().await.map(|()| failure.is_none());
            }
        }
    }

    /// Sends letters in order. Returns how many were delivered, and the failure of the next if that ended the run.
    async fn send_run(
        &self,
        notification: &NotificationRow,
        letters: &[Owed],
        rest: Duration,
    ) -> (usize, Option<Undelivered>) {
        let (began, was_stopping) = (Instant::now(), self.stage.shutdown.is_cancelled());
        for (delivered, owed) in letters.iter().enumerate() {
            if delivered > 0 && (began.elapsed() > RUN_TIME || self.stage.shutdown.is_cancelled() != was_stopping) {
                return (delivered, None);
            }
            if let Err(failure) = self.attempt(notification, &owed.letter, rest).await {
                return (delivered, Some(failure));
            }
        }
        (letters.len(), None)
    }

    async fn hold(&self, tx: &mut Tx, id: i64) -> Result<bool> {
        let until = tx.now + LEASE;
        tx.hold_notification(id, self.holder, until).await
    }

    /// Sends a letter after `rest`, and keeps the lease meanwhile.
    async fn attempt(
        &self,
        notification: &NotificationRow,
        letter: &Letter,
        rest: Duration,
    ) -> std::result::Result<(), Undelivered> {
        let sending = async {
            sleep(rest).await;
            send(&notification.recipient, letter, &self.stage.settings).await
        };
        let renew = async || {
            let mut tx = self.store.write().await?;
            self.hold(&mut tx, notification.id).await?;
            tx.commit().await
        };
        let mut sending = std::pin::pin!(sending);
        loop {
            if let Ok(sent) = tokio::time::timeout(RENEW_EVERY, &mut sending).await {
                return sent;
            }
            // The letter goes on its way while the database is waited for.
            let mut renewing = std::pin::pin!(renew());
            tokio::select! {
                sent = &mut sending => {
                    report(renewing.await);
                    return sent;
                }
                renewed = &mut renewing => {
                    report(renewed);
                }
            }
        }
    }
}

/// An outage of the database is reported by the updater's other loops.
fn report<T>(result: Result<T>) -> Option<T> {
    if let Err(StoreError::Fault(cause)) = &result {
        tracing::error!("delivering notifications failed: {cause}");
    }
    result.ok()
}
