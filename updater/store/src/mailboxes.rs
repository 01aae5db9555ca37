//! The mail addresses of push sources. There are none until mail is switched on, which stores their domain.

use std::collections::HashMap;

use shinchaku_shared::ids::SourceId;

use crate::sql::{Db, Result, Value, values};
use crate::transaction::Tx;

pub async fn domain(db: &mut Db) -> Result<Option<String>> {
    Ok(db.all("SELECT name FROM mail_domain", values![], |row| row.get("name")).await?.pop())
}

pub async fn set_domain(tx: &mut Tx, domain: &str) -> Result<()> {
    tx.upsert("mail_domain", "id, name", vec![values![1_i64, domain]]).await
}

/// The addresses of those among these sources that have one.
pub async fn addresses(db: &mut Db, sources: Vec<SourceId>) -> Result<HashMap<SourceId, String>> {
    if sources.is_empty() {
        return Ok(HashMap::new());
    }
    let sql = "SELECT source, mailbox || '@' || name AS address FROM mailboxes, mail_domain WHERE source = ANY($1)";
    let found = db.all(sql, vec![Value::list(sources)], |row| Ok((row.get("source")?, row.get("address")?))).await?;
    Ok(found.into_iter().collect())
}

/// Both parts are in lower case.
pub async fn source_of(db: &mut Db, mailbox: &str, domain: &str) -> Result<Option<SourceId>> {
    let sql = "SELECT source FROM mailboxes, mail_domain WHERE mailbox = $1 AND name = $2";
    Ok(db.number(sql, values![mailbox, domain]).await?.map(SourceId))
}

pub async fn sources_without(db: &mut Db) -> Result<Vec<SourceId>> {
    let sql = "SELECT id FROM sources WHERE kind = 'push' AND id NOT IN (SELECT source FROM mailboxes)";
    db.all(sql, values![], |row| row.get("id")).await
}

/// A source's earlier mailbox is gone.
pub async fn put(tx: &mut Tx, mailboxes: Vec<(SourceId, String)>) -> Result<()> {
    let rows = mailboxes.into_iter().map(|(source, mailbox)| values![source, mailbox]).collect();
    tx.upsert("mailboxes", "source, mailbox", rows).await
}
