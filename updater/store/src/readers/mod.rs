//! Readers. A reader is a name: that of its tokens, and the key of its rows in these tables.

pub mod marks;
pub mod saved;
pub mod shares;
pub mod streams;
pub mod subscriptions;

use shinchaku_records::Reader;
use shinchaku_shared::ids::SourceId;

use crate::sql::{Db, Result, values};
use crate::transaction::Tx;

const TABLES: [&str; 4] = ["shares", "reader_sources", "read_marks", "saved_entries"];

/// All who have a token or have left a mark or a setting.
pub async fn all(db: &mut Db) -> Result<Vec<Reader>> {
    let sql = "SELECT name, count(token) AS tokens FROM (
                   SELECT name, id AS token FROM tokens WHERE scope = 'reader'
                   UNION SELECT reader, NULL FROM reader_sources
                   UNION SELECT reader, NULL FROM saved_entries
               ) names GROUP BY name";
    db.all(sql, values![], |row| Ok(Reader { name: row.get("name")?, tokens: row.get("tokens")? })).await
}

/// Deletes a reader's tokens, subscriptions and marks.
pub async fn delete(tx: &mut Tx, reader: &str) -> Result<()> {
    let sql = "SELECT DISTINCT cursor FROM saved_entries WHERE reader = $1";
    let cursors = tx.all(sql, values![reader], |row| row.get("cursor")).await?;
    for table in TABLES {
        tx.run(&format!("DELETE FROM {table} WHERE reader = $1"), values![reader]).await?;
    }
    tx.run("DELETE FROM tokens WHERE scope = 'reader' AND name = $1", values![reader]).await?;
    crate::entries::prune_unsaved(tx, cursors).await
}

pub(crate) async fn delete_source(tx: &mut Tx, source: SourceId) -> Result<()> {
    for table in TABLES {
        tx.run(&format!("DELETE FROM {table} WHERE source = $1"), values![source]).await?;
    }
    Ok(())
}
