//! Poll records.

use std::collections::HashMap;
use std::ops::Range;

use shinchaku_records::Poll;
use shinchaku_rules::model::{PollNotes, PollRow};
use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::time::Time;

use crate::sql::{Db, Json, Result, Row, Value, values};
use crate::transaction::Tx;

async fn select(db: &mut Db, rest: &str, values: Vec<Value>) -> Result<Vec<PollRow>> {
    let read = |row: &mut Row| {
        Ok(PollRow {
            poll: row.json("record")?,
            notes: row.get::<Option<Json<_>>>("notes")?.map_or_else(PollNotes::default, |notes| notes.0),
        })
    };
    db.all(&format!("SELECT record, notes FROM polls WHERE {rest}"), values, read).await
}

pub async fn by_ids(db: &mut Db, ids: Vec<PollId>) -> Result<HashMap<PollId, PollRow>> {
    let rows = if ids.is_empty() { Vec::new() } else { select(db, "id = ANY($1)", vec![Value::list(ids)]).await? };
    Ok(rows.into_iter().map(|row| (row.poll.id, row)).collect())
}

/// The polls of one source or of all, from `after` onwards or backwards.
pub async fn log(
    db: &mut Db,
    source: Option<SourceId>,
    after: PollId,
    backwards: bool,
    limit: usize,
) -> Result<Vec<Poll>> {
    let order = if backwards { "id < $1 ORDER BY id DESC LIMIT $2" } else { "id > $1 ORDER BY id LIMIT $2" };
    let rows = match source {
        Some(source) => select(db, &format!("source = $3 AND {order}"), values![after, limit, source]).await?,
        None => select(db, order, values![after, limit]).await?,
    };
    Ok(rows.into_iter().map(|row| row.poll).collect())
}

pub async fn from_id(db: &mut Db, first: PollId, limit: usize) -> Result<Vec<PollRow>> {
    select(db, "id >= $1 ORDER BY id LIMIT $2", values![first, limit]).await
}

/// The first poll that was recorded at `time` or later. Polls stand in the order of their times, a wrong clock
/// aside, so this bisects the ids and needs no index on the time.
pub async fn first_since(db: &mut Db, time: Time) -> Result<Option<Poll>> {
    let Some(last) = db.number("SELECT max(id) FROM polls", values![]).await? else { return Ok(None) };
    let (mut unsearched, mut probe, mut found) = (0..last + 1, 0, None);
    while !unsearched.is_empty() {
        match from_id(db, PollId(probe), 1).await?.pop().map(|row| row.poll) {
            Some(poll) if poll.at < time => unsearched.start = poll.id.0 + 1,
            next => (unsearched.end, found) = (probe, next.or(found)),
        }
        probe = unsearched.start + (unsearched.end - unsearched.start) / 2;
    }
    Ok(found)
}

/// By source, then in order.
pub async fn between(db: &mut Db, sources: Vec<SourceId>, ids: Range<i64>) -> Result<Vec<PollRow>> {
    let rest = "source = ANY($1) AND id >= $2 AND id < $3 ORDER BY source, id";
    select(db, rest, vec![Value::list(sources), ids.start.into(), ids.end.into()]).await
}

pub async fn put(tx: &mut Tx, polls: Vec<PollRow>) -> Result<()> {
    let row = |PollRow { poll, notes }| {
        let notes = (notes != PollNotes::default()).then_some(Json(notes));
        values![poll.id, poll.source, poll.at, poll.outcome, Json(poll), notes]
    };
    tx.upsert("polls", "id, source, at, outcome, record, notes", polls.into_iter().map(row).collect()).await
}

/// Fills in the time and outcome columns of some polls from schema 1.
pub async fn fill_columns(tx: &mut Tx, limit: usize) -> Result<()> {
    let values = values![tx.counters.unfilled_poll, limit];
    let rows = select(tx, "id <= $1 ORDER BY id DESC LIMIT $2", values).await?;
    let rest = rows.last().filter(|_| rows.len() == limit).map(|row| PollId(row.poll.id.0 - 1));
    tx.counters.unfilled_poll = rest.unwrap_or_default();
    put(tx, rows).await
}

pub async fn delete(tx: &mut Tx, ids: Vec<PollId>) -> Result<()> {
    tx.run("DELETE FROM polls WHERE id = ANY($1)", vec![Value::list(ids)]).await
}
