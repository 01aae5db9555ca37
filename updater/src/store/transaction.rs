//! The one transaction that may write, and the counters that it gives ids from.

use std::ops::{Deref, DerefMut};

use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::time::Time;
use tokio::sync::{OwnedMutexGuard, watch};

use super::sql::{Row, values};
use super::{Db, Result, StoreError};

const COUNTERS: &str = "SELECT last_source, last_id, last_cursor, sources, entries, rolled_until, rolled_source, pruned_cursor FROM counters WHERE id = 1";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Counters {
    last_source: i64,
    last_id: i64,
    pub last_cursor: Cursor,
    pub sources: u64,
    pub entries: u64,
    pub rolled_until: Time,
    pub rolled_source: SourceId,
    pub pruned_cursor: Cursor,
}

/// Dropping it without a commit rolls it back.
pub(crate) struct Tx {
    db: Db,
    pub counters: Counters,
    /// When it got the lock.
    pub now: Time,
    stored: Counters,
    committed: bool,
    commits: watch::Sender<()>,
    _turn: OwnedMutexGuard<()>,
}

/// The lowest id or cursor that is given at `time`. They follow the clock, so that none is given twice even after a
/// backup is restored, and so that a period is a range of them.
pub(crate) fn first_id_at(time: Time) -> i64 {
    time.0.saturating_mul(1000)
}

impl Tx {
    pub(super) async fn begin(db: Db, turn: OwnedMutexGuard<()>, commits: watch::Sender<()>) -> Result<Tx> {
        let (counters, stored) = Default::default();
        let mut tx = Tx { db, counters, now: Time(0), stored, committed: false, commits, _turn: turn };
        let (begin, lock) = if tx.is_sqlite() { ("BEGIN IMMEDIATE", "") } else { ("BEGIN", " FOR UPDATE") };
        tx.run(begin, values![]).await?;
        tx.stored = tx.read_counters(lock).await?;
        (tx.counters, tx.now) = (tx.stored.clone(), Time::now());
        Ok(tx)
    }

    pub(crate) async fn commit(mut self) -> Result<()> {
        if self.counters != self.stored {
            let Counters {
                last_source,
                last_id,
                last_cursor,
                sources,
                entries,
                rolled_until,
                rolled_source,
                pruned_cursor,
            } = self.counters;
            let sql =
                "UPDATE counters SET last_source = $1, last_id = $2, last_cursor = $3, sources = $4, entries = $5,
                       rolled_until = $6, rolled_source = $7, pruned_cursor = $8 WHERE id = 1";
            let values = values![
                last_source,
                last_id,
                last_cursor,
                sources,
                entries,
                rolled_until,
                rolled_source,
                pruned_cursor
            ];
            self.run(sql, values).await?;
        }
        self.run("COMMIT", values![]).await?;
        self.committed = true;
        self.commits.send_replace(());
        Ok(())
    }

    pub(crate) fn next_source(&mut self) -> SourceId {
        self.counters.last_source += 1;
        SourceId(self.counters.last_source)
    }

    /// An id for a job or for any other row. It is higher than every one before it, and than any source's.
    pub(crate) fn next_id(&mut self) -> i64 {
        self.counters.last_id = first_id_at(self.now).max(self.counters.last_id + 1);
        self.counters.last_id
    }

    pub(crate) fn next_cursor(&mut self) -> Cursor {
        self.counters.last_cursor = Cursor(first_id_at(self.now).max(self.counters.last_cursor.0 + 1));
        self.counters.last_cursor
    }
}

impl Db {
    pub(crate) async fn counters(&mut self) -> Result<Counters> {
        self.read_counters("").await
    }

    async fn read_counters(&mut self, lock: &str) -> Result<Counters> {
        let read = |row: &mut Row| {
            Ok(Counters {
                last_source: row.take()?,
                last_id: row.take()?,
                last_cursor: row.take()?,
                sources: row.take()?,
                entries: row.take()?,
                rolled_until: row.take()?,
                rolled_source: row.take()?,
                pruned_cursor: row.take()?,
            })
        };
        let counters = self.all(&format!("{COUNTERS}{lock}"), values![], read).await?.pop();
        counters.ok_or_else(|| StoreError::Fault("the database has lost its counters; restore a backup".into()))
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
