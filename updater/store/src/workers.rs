//! The workers that have been heard from.

use shinchaku_records::Worker;
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, values};
use crate::transaction::Tx;

fn key(worker: &Worker) -> String {
    format!("{} {}", worker.role, worker.name)
}

pub async fn all(db: &mut Db) -> Result<Vec<Worker>> {
    db.all("SELECT record FROM workers ORDER BY name", values![], |row| row.json("record")).await
}

pub async fn put(tx: &mut Tx, worker: &Worker) -> Result<()> {
    let row = values![key(worker), worker.last_heard, serde_json::json!(worker).to_string()];
    tx.upsert("workers", "name, last_heard, record", vec![row]).await
}

pub async fn delete(tx: &mut Tx, worker: &Worker) -> Result<()> {
    tx.run("DELETE FROM workers WHERE name = $1", values![key(worker)]).await
}

pub async fn forget(tx: &mut Tx, silent_since: Time) -> Result<()> {
    tx.run("DELETE FROM workers WHERE last_heard < $1", values![silent_since]).await
}
