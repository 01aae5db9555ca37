//! Targets: what is polled, and what its polls have shown.

use std::collections::HashMap;

use shinchaku_rules::model::{Target, url_key};
use shinchaku_shared::ids::{Digest, SourceId, TargetId};
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, Value, compact, values};
use crate::transaction::Tx;

const COLUMNS: &str = "id, source, kind, url, host, due_at, next_poll, interval_ms, state";

fn read(row: &mut Row) -> Result<Target> {
    Ok(Target {
        id: row.get("id")?,
        source: row.get("source")?,
        kind: row.get("kind")?,
        url: row.get("url")?,
        host: row.get("host")?,
        due_at: row.get("due_at")?,
        next_poll: row.get("next_poll")?,
        interval: row.get("interval_ms")?,
        state: row.json("state")?,
    })
}

pub async fn by_ids(db: &mut Db, ids: impl IntoIterator<Item = TargetId>) -> Result<HashMap<TargetId, Target>> {
    let sql = format!("SELECT {COLUMNS} FROM targets WHERE id = ANY($1)");
    let targets = db.all(&sql, vec![Value::list(ids)], read).await?;
    Ok(targets.into_iter().map(|target| (target.id, target)).collect())
}

/// A source's own target.
pub async fn root(db: &mut Db, source: SourceId) -> Result<Target> {
    let id = TargetId(source.0);
    Ok(by_ids(db, [id]).await?.remove(&id).unwrap_or(Target { id, source, ..Target::default() }))
}

pub async fn children(db: &mut Db, source: SourceId) -> Result<Vec<Target>> {
    let sql = format!("SELECT {COLUMNS} FROM targets WHERE source = $1 AND url IS NOT NULL AND kind <> 'article'");
    let mut children = db.all(&sql, values![source], read).await?;
    children.sort_unstable_by_key(|child| child.id);
    Ok(children)
}

/// The children of a source whose URLs have these keys.
pub async fn children_at(db: &mut Db, source: SourceId, keys: &[Digest]) -> Result<Vec<Target>> {
    let rest = "source = $2 AND url IS NOT NULL AND url_key = wanted.value AND kind <> 'article'";
    let values = vec![Value::list(keys.iter().copied()), source.into()];
    db.for_each("targets", COLUMNS, rest, values).await?.iter_mut().map(read).collect()
}

pub async fn after(db: &mut Db, after: TargetId, limit: usize) -> Result<Vec<Target>> {
    let sql = format!("SELECT {COLUMNS} FROM targets WHERE id > $1 ORDER BY id LIMIT $2");
    db.all(&sql, values![after, limit], read).await
}

/// For each host, the targets that have been due the longest.
pub async fn due(db: &mut Db, hosts: Vec<String>, now: Time, each: usize) -> Result<Vec<Target>> {
    if hosts.is_empty() {
        return Ok(Vec::new());
    }
    let rest = "host = wanted.value AND due_at <= $2 ORDER BY due_at LIMIT $3";
    let mut rows = db.for_each("targets", COLUMNS, rest, vec![Value::list(hosts), now.into(), each.into()]).await?;
    rows.iter_mut().map(read).collect()
}

/// The next sources that our fetchers poll and that are due by `due`, with their hosts.
pub async fn pollable(db: &mut Db, after: SourceId, due: Time, limit: usize) -> Result<Vec<(SourceId, String)>> {
    // The addition keeps the planner on the primary key.
    let sql = "SELECT id, host FROM targets WHERE id > $1 AND next_poll + 0 <= $2 AND host <> '' ORDER BY id LIMIT $3";
    db.all(sql, values![after, due, limit], |row| Ok((row.get("id")?, row.get("host")?))).await
}

/// How many sources were due before `time`, and when the first of them was.
pub async fn overdue(db: &mut Db, time: Time) -> Result<(u64, Option<Time>)> {
    let sql = "SELECT count(*) AS sources, min(next_poll) AS since FROM targets WHERE next_poll < $1";
    Ok(db.all(sql, values![time], |row| Ok((row.get("sources")?, row.get("since")?))).await?.pop().unwrap_or_default())
}

/// When the source that has waited the longest was due, or else when the next one is.
pub async fn first_due(db: &mut Db) -> Result<Option<Time>> {
    Ok(db.number("SELECT min(next_poll) FROM targets WHERE next_poll IS NOT NULL", values![]).await?.map(Time))
}

pub async fn put(tx: &mut Tx, targets: Vec<Target>) -> Result<()> {
    let row = |Target { id, source, kind, url, host, due_at, next_poll, interval, state }| {
        let key = url.as_ref().map(url_key);
        values![id, source, kind, url, host, due_at, next_poll, interval, compact(&state), key]
    };
    tx.upsert("targets", &format!("{COLUMNS}, url_key"), targets.into_iter().map(row).collect()).await
}

/// Keeps targets out of the schedule while their jobs are leased.
pub async fn hold(tx: &mut Tx, ids: impl IntoIterator<Item = TargetId>) -> Result<()> {
    tx.run("UPDATE targets SET due_at = NULL WHERE id = ANY($1)", vec![Value::list(ids)]).await
}

/// Deletes children, but for those that a job is still out for.
pub async fn delete_children(tx: &mut Tx, ids: Vec<TargetId>) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let sql = "DELETE FROM targets WHERE id = ANY($1) AND NOT EXISTS (SELECT 1 FROM jobs WHERE target = targets.id)";
    tx.run(sql, vec![Value::list(ids)]).await
}
