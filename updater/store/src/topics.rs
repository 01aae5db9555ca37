//! Topics: queries with a name.

use shinchaku_records::SavedTopic;

use crate::sql::{Db, Result, Row, values};
use crate::transaction::Tx;

/// In the order in which they were first added.
pub async fn all(db: &mut Db) -> Result<Vec<SavedTopic>> {
    let read = |row: &mut Row| Ok(SavedTopic { name: row.get("name")?, query: row.get("query")? });
    db.all("SELECT name, query FROM topics ORDER BY id", values![], read).await
}

/// Adds a topic, or replaces the query of the one with its name, which keeps its place.
pub async fn put(tx: &mut Tx, topic: &SavedTopic) -> Result<()> {
    let row = values![tx.next_id(), topic.name.as_str(), topic.query.as_str()];
    tx.insert("topics", "id, name, query", "ON CONFLICT (name) DO UPDATE SET query = excluded.query", vec![row]).await
}

pub async fn delete(tx: &mut Tx, name: &str) -> Result<()> {
    tx.run("DELETE FROM topics WHERE name = $1", values![name]).await
}
