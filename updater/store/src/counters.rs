//! The one row of counters: ids, totals, and how far upkeep has come.

use shinchaku_rules::model::Ids;
use shinchaku_shared::ids::{Cursor, PollId, SourceId};
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, StoreError, values};

const COLUMNS: &str = "last_source, last_id, last_cursor, sources, entries, rolled_until, rolled_source, \
                       pruned_cursor, latest_time, unfilled_poll";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counters {
    pub(crate) last_source: SourceId,
    /// For giving ids out. A reader of entries takes its bound from [`horizon`] instead.
    pub ids: Ids,
    pub sources: u64,
    pub entries: u64,
    /// Polls before this time are rolled up, and so are the next day's for the sources up to `rolled_source`.
    pub rolled_until: Time,
    pub rolled_source: SourceId,
    /// Retention has passed over the entries up to this cursor.
    pub(crate) pruned_cursor: Cursor,
    /// The latest time, to the minute, that a transaction has seen.
    pub latest_time: Time,
    /// The polls up to this id are from schema 1, and their time and outcome columns are still empty.
    pub unfilled_poll: PollId,
}

pub async fn get(db: &mut Db) -> Result<Counters> {
    select(db, "").await
}

/// The cursor up to which entries may be read: every entry up to it is committed, and no other will appear there.
/// All readers of entries take their upper bound from here, which is why a cursor never skips.
///
/// One transaction writes at a time, so this is the last cursor that was committed.
pub async fn horizon(db: &mut Db) -> Result<Cursor> {
    Ok(Cursor(db.number("SELECT last_cursor FROM counters WHERE id = 1", values![]).await?.unwrap_or(0)))
}

/// `lock` is `FOR UPDATE`, or empty.
pub(crate) async fn select(db: &mut Db, lock: &str) -> Result<Counters> {
    let read = |row: &mut Row| {
        Ok(Counters {
            last_source: row.get("last_source")?,
            ids: Ids { last_id: row.get("last_id")?, last_cursor: row.get("last_cursor")? },
            sources: row.get("sources")?,
            entries: row.get("entries")?,
            rolled_until: row.get("rolled_until")?,
            rolled_source: row.get("rolled_source")?,
            pruned_cursor: row.get("pruned_cursor")?,
            latest_time: row.get("latest_time")?,
            unfilled_poll: row.get("unfilled_poll")?,
        })
    };
    let counters = db.all(&format!("SELECT {COLUMNS} FROM counters WHERE id = 1 {lock}"), values![], read).await?.pop();
    counters.ok_or_else(|| StoreError::Fault("the database has lost its counters; restore a backup".into()))
}

pub(crate) async fn put(db: &mut Db, counters: &Counters) -> Result<()> {
    let values = values![
        counters.last_source,
        counters.ids.last_id,
        counters.ids.last_cursor,
        counters.sources,
        counters.entries,
        counters.rolled_until,
        counters.rolled_source,
        counters.pruned_cursor,
        counters.latest_time,
        counters.unfilled_poll
    ];
    db.run(&format!("UPDATE counters SET ({COLUMNS}) = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) WHERE id = 1"), values)
        .await
}
