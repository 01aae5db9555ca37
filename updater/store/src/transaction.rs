//! The one transaction that may write.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use tokio::sync::{OwnedMutexGuard, watch};

use crate::counters::{self, Counters};
use crate::sql::{Db, Result, values};

/// `latest_time` is only moved by this much or more, so that most transactions need not write it.
const LATEST_TIME_STEP: Duration = Duration::from_secs(60);

/// Dropping it without a commit rolls it back.
pub struct Tx {
    db: Db,
    pub counters: Counters,
    /// When it got the lock.
    pub now: Time,
    stored: Counters,
    committed: bool,
    commits: watch::Sender<()>,
    _permit: OwnedMutexGuard<()>,
}

impl Tx {
    pub(crate) async fn begin(db: Db, permit: OwnedMutexGuard<()>, commits: watch::Sender<()>) -> Result<Tx> {
        let (counters, stored) = Default::default();
        let mut tx = Tx { db, counters, now: Time(0), stored, committed: false, commits, _permit: permit };
        let (begin, lock) = if tx.is_sqlite() { ("BEGIN IMMEDIATE", "") } else { ("BEGIN", "FOR UPDATE") };
        tx.run(begin, values![]).await?;
        tx.stored = counters::select(&mut tx, lock).await?;
        (tx.counters, tx.now) = (tx.stored.clone(), Time::now());
        if tx.now > tx.counters.latest_time + LATEST_TIME_STEP {
            tx.counters.latest_time = tx.now;
        }
        Ok(tx)
    }

    pub async fn commit(mut self) -> Result<()> {
        if self.counters != self.stored {
            counters::put(&mut self.db, &self.counters).await?;
        }
        self.run("COMMIT", values![]).await?;
        self.committed = true;
        self.commits.send_replace(());
        Ok(())
    }

    pub fn next_source(&mut self) -> SourceId {
        self.counters.last_source.0 += 1;
        self.counters.last_source
    }

    /// An id for a job or for any other row.
    pub fn next_id(&mut self) -> i64 {
        self.counters.ids.next_id(self.now)
    }

    /// The next short id for a row of `table`.
    pub(crate) async fn next_serial(&mut self, table: &str) -> Result<i64> {
        let sql = "INSERT INTO serials VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET last = serials.last + 1
                   RETURNING last";
        Ok(self.number(sql, values![table]).await?.unwrap_or(1))
    }
}

impl Deref for Tx {
    type Target = Db;
    fn deref(&self) -> &Db {
        &self.db
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Db {
        &mut self.db
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        if !self.committed {
            self.db.discard();
        }
    }
}
