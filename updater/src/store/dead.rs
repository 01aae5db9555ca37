//! Parked messages.

use shinchaku_records::DeadMessage;

use super::sql::{Json, Row, values};
use super::{Db, Result, Tx};

impl Db {
    pub(crate) async fn dead_after(&mut self, after: i64, limit: usize) -> Result<Vec<DeadMessage>> {
        self.all("SELECT record FROM dead WHERE id > $1 ORDER BY id LIMIT $2", values![after, limit], Row::json).await
    }

    /// A message, and its payload.
    pub(crate) async fn dead(&mut self, id: i64) -> Result<Option<(DeadMessage, Vec<u8>)>> {
        let sql = "SELECT record, payload FROM dead WHERE id = $1";
        Ok(self.all(sql, values![id], |row| Ok((row.json()?, row.take()?))).await?.pop())
    }

    pub(crate) async fn dead_count(&mut self) -> Result<u64> {
        Ok(self.number("SELECT count(*) FROM dead", values![]).await?.unwrap_or(0).unsigned_abs())
    }
}

impl Tx {
    /// Gives the message its id, and stores it unless one with this key is stored.
    pub(crate) async fn park(&mut self, key: i64, message: DeadMessage, payload: Vec<u8>) -> Result<()> {
        let id = self.next_serial("dead").await?;
        let row = values![id, key, Json(DeadMessage { id: id.to_string(), ..message }), payload];
        self.insert("dead", "id, key, record, payload", "ON CONFLICT DO NOTHING", vec![row]).await
    }

    pub(crate) async fn update_dead(&mut self, id: i64, message: DeadMessage) -> Result<()> {
        self.run("UPDATE dead SET record = $2 WHERE id = $1", values![id, Json(message)]).await
    }

    pub(crate) async fn delete_dead(&mut self, id: i64) -> Result<()> {
        self.run("DELETE FROM dead WHERE id = $1", values![id]).await
    }
}
