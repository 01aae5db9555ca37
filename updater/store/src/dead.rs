//! Parked messages.

use shinchaku_records::DeadMessage;

use crate::sql::{Db, Json, Result, values};
use crate::transaction::Tx;

pub async fn after(db: &mut Db, after: i64, limit: usize) -> Result<Vec<DeadMessage>> {
    db.all("SELECT record FROM dead WHERE id > $1 ORDER BY id LIMIT $2", values![after, limit], |row| {
        row.json("record")
    })
    .await
}

/// A message, and its payload.
pub async fn get(db: &mut Db, id: i64) -> Result<Option<(DeadMessage, Vec<u8>)>> {
    let sql = "SELECT record, payload FROM dead WHERE id = $1";
    Ok(db.all(sql, values![id], |row| Ok((row.json("record")?, row.get("payload")?))).await?.pop())
}

pub async fn count(db: &mut Db) -> Result<u64> {
    Ok(db.number("SELECT count(*) FROM dead", values![]).await?.unwrap_or(0).unsigned_abs())
}

/// Gives the message its id, and stores it unless one with this key is stored.
pub async fn insert(tx: &mut Tx, key: i64, message: DeadMessage, payload: Vec<u8>) -> Result<()> {
    let id = tx.next_serial("dead").await?;
    let row = values![id, key, Json(DeadMessage { id: id.to_string(), ..message }), payload];
    tx.insert("dead", "id, key, record, payload", "ON CONFLICT DO NOTHING", vec![row]).await
}

pub async fn update(tx: &mut Tx, id: i64, message: DeadMessage) -> Result<()> {
    tx.run("UPDATE dead SET record = $2 WHERE id = $1", values![id, Json(message)]).await
}

pub async fn delete(tx: &mut Tx, id: i64) -> Result<()> {
    tx.run("DELETE FROM dead WHERE id = $1", values![id]).await
}
