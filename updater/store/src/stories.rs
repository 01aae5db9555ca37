//! Which entries tell one story, and the index by which that is found.

use std::collections::HashMap;

use shinchaku_shared::ids::{Cursor, Digest};
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Value, values};
use crate::transaction::Tx;

/// The cursor up to which entries have been compared. `None` until stories are first asked for.
pub async fn progress(db: &mut Db) -> Result<Option<Cursor>> {
    Ok(db.number("SELECT cursor FROM story_progress WHERE id = 1", values![]).await?.map(Cursor))
}

pub async fn set_progress(tx: &mut Tx, cursor: Cursor) -> Result<()> {
    tx.upsert("story_progress", "id, cursor", vec![values![1_i64, cursor]]).await
}

/// Each key comes with its entry, and with when that was first seen.
pub async fn add_keys(tx: &mut Tx, keys: Vec<(Digest, Cursor, Time)>) -> Result<()> {
    let rows = keys.into_iter().map(|(key, entry, first_seen)| values![key, entry, first_seen]).collect();
    tx.insert("story_keys", "key, entry, first_seen", "ON CONFLICT DO NOTHING", rows).await
}

/// For each key, the newest entries that have it.
pub async fn by_keys(db: &mut Db, keys: Vec<Digest>, each: usize) -> Result<HashMap<Digest, Vec<Cursor>>> {
    let (rest, mut found) = ("key = wanted.value ORDER BY entry DESC LIMIT $2", HashMap::<_, Vec<_>>::new());
    for mut row in db.for_each("story_keys", "key, entry", rest, vec![Value::list(keys), each.into()]).await? {
        found.entry(row.get("key")?).or_default().push(row.get("entry")?);
    }
    Ok(found)
}

/// Deletes some of the keys of entries that were first seen before `time`.
pub async fn forget_keys(tx: &mut Tx, time: Time, limit: usize) -> Result<()> {
    let sql = "DELETE FROM story_keys WHERE (key, entry) IN (SELECT key, entry FROM story_keys WHERE first_seen < $1 LIMIT $2)";
    tx.run(sql, values![time, limit]).await
}

/// Makes an entry, and its own reprints, reprints of `first`.
pub async fn join(tx: &mut Tx, entry: Cursor, first: Cursor) -> Result<()> {
    tx.run("UPDATE entries SET story = $2 WHERE cursor = $1 OR story = $1", values![entry, first]).await
}

/// The cursors of the reprints of these entries.
pub async fn reprints(db: &mut Db, firsts: &[Cursor]) -> Result<Vec<Cursor>> {
    let sql = "SELECT cursor FROM entries WHERE story IS NOT NULL AND story = ANY($1)";
    db.all(sql, vec![Value::list(firsts.iter().copied())], |row| row.get("cursor")).await
}

/// For a cursor that no entry has any longer: its earliest reprint becomes the first of that story.
pub(crate) async fn replace_first(tx: &mut Tx, gone: Cursor) -> Result<()> {
    let Some(next) = reprints(tx, &[gone]).await?.into_iter().min() else { return Ok(()) };
    tx.run("UPDATE entries SET story = CASE WHEN cursor <> $2 THEN $2 END WHERE story = $1", values![gone, next]).await
}
