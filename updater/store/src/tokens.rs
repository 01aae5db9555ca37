//! Tokens with narrower rights than the admin's. Only a hash of each is kept.

use shinchaku_records::{Scope, Token};
use shinchaku_shared::ids::SourceId;

use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

const COLUMNS: &str = "id, name, scope, source, may_subscribe, created";

fn read(row: &mut Row) -> Result<Token> {
    Ok(Token {
        id: row.get::<i64>("id")?.to_string(),
        name: row.get("name")?,
        scope: row.get("scope")?,
        source: row.get("source")?,
        may_subscribe: row.get("may_subscribe")?,
        created: row.get("created")?,
        token: None,
    })
}

async fn select(db: &mut Db, rest: &str, values: Vec<Value>) -> Result<Vec<Token>> {
    db.all(&format!("SELECT {COLUMNS} FROM tokens WHERE {rest}"), values, read).await
}

pub async fn after(db: &mut Db, after: i64, limit: usize) -> Result<Vec<Token>> {
    select(db, "id > $1 ORDER BY id LIMIT $2", values![after, limit]).await
}

pub async fn get(db: &mut Db, id: i64) -> Result<Option<Token>> {
    Ok(select(db, "id = $1", values![id]).await?.pop())
}

pub async fn by_hash(db: &mut Db, hash: Vec<u8>) -> Result<Option<Token>> {
    Ok(select(db, "hash = $1", values![hash]).await?.pop())
}

/// Stores a new token, with `hash` in place of its secret.
pub async fn add(
    tx: &mut Tx,
    name: Option<String>,
    scope: Scope,
    source: Option<SourceId>,
    may_subscribe: bool,
    hash: Vec<u8>,
) -> Result<Token> {
    let (id, created) = (tx.next_serial("tokens").await?, tx.now);
    let row = values![id, name.clone(), scope, source, may_subscribe, created, hash];
    tx.insert("tokens", &format!("{COLUMNS}, hash"), "", vec![row]).await?;
    Ok(Token { id: id.to_string(), name, scope, source, may_subscribe, created, token: None })
}

pub async fn delete(tx: &mut Tx, id: i64) -> Result<Option<Token>> {
    Ok(tx.all(&format!("DELETE FROM tokens WHERE id = $1 RETURNING {COLUMNS}"), values![id], read).await?.pop())
}
