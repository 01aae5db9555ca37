//! The workers that have been heard from.

use shinchaku_records::Worker;
use shinchaku_shared::time::Time;

use super::sql::{Row, values};
use super::{Db, Result, Tx};

fn key(worker: &Worker) -> String {
    format!("{} {}", worker.role, worker.name)
}

impl Db {
    pub(crate) async fn workers(&mut self) -> Result<Vec<Worker>> {
        self.all("SELECT record FROM workers ORDER BY name", values![], Row::json).await
    }
}

impl Tx {
    pub(crate) async fn put_worker(&mut self, worker: &Worker) -> Result<()> {
        let row = values![key(worker), worker.last_heard, serde_json::json!(worker).to_string()];
        self.upsert("workers", "name, last_heard, record", vec![row]).await
    }

    pub(crate) async fn delete_worker(&mut self, worker: &Worker) -> Result<()> {
        self.run("DELETE FROM workers WHERE name = $1", values![key(worker)]).await
    }

    pub(crate) async fn forget_workers(&mut self, silent_since: Time) -> Result<()> {
        self.run("DELETE FROM workers WHERE last_heard < $1", values![silent_since]).await
    }
}
