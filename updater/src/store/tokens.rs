//! Tokens with narrower rights than the admin's. Only a hash of each is kept.

use shinchaku_records::{Scope, Token};
use shinchaku_shared::ids::SourceId;

use super::sql::{Row, Value, values};
use super::{Db, Result, Tx};

const COLUMNS: &str = "id, name, scope, source, created";

fn read(row: &mut Row) -> Result<Token> {
    Ok(Token {
        id: row.take::<i64>()?.to_string(),
        name: row.take()?,
        scope: row.take()?,
        source: row.take()?,
        created: row.take()?,
        token: None,
    })
}

impl Db {
    async fn tokens_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<Token>> {
        self.all(&format!("SELECT {COLUMNS} FROM tokens WHERE {rest}"), values, read).await
    }

    pub(crate) async fn tokens_after(&mut self, after: i64, limit: usize) -> Result<Vec<Token>> {
        self.tokens_where("id > $1 ORDER BY id LIMIT $2", values![after, limit]).await
    }

    pub(crate) async fn token_with(&mut self, hash: Vec<u8>) -> Result<Option<Token>> {
        Ok(self.tokens_where("hash = $1", values![hash]).await?.pop())
    }
}

impl Tx {
    /// Stores a new token, with `hash` in place of its secret.
    pub(crate) async fn add_token(
        &mut self,
        name: Option<String>,
        scope: Scope,
        source: Option<SourceId>,
        hash: Vec<u8>,
    ) -> Result<Token> {
        let (id, created) = (self.next_serial("tokens").await?, self.now);
        let row = values![id, name.clone(), scope, source, created, hash];
        self.insert("tokens", &format!("{COLUMNS}, hash"), "", vec![row]).await?;
        Ok(Token { id: id.to_string(), name, scope, source, created, token: None })
    }

    pub(crate) async fn delete_token(&mut self, id: i64) -> Result<Option<Token>> {
        Ok(self.all(&format!("DELETE FROM tokens WHERE id = $1 RETURNING {COLUMNS}"), values![id], read).await?.pop())
    }
}
