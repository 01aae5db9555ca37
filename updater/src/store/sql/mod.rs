//! One way to run SQL on SQLite and on PostgreSQL.
//!
//! Statements are written for PostgreSQL. For SQLite, `= ANY($n)` and `GREATEST` are translated.

mod bulk;
mod error;
mod lent;
mod pools;
mod value;

use std::time::Duration;

pub(super) use bulk::replacing;
pub(crate) use error::StoreError;
use lent::Lent;
pub(super) use pools::Pools;
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Sqlite};
pub(crate) use value::compact;
pub(super) use value::{Json, Row, Value, values};

use super::Result;

/// A connection to PostgreSQL that has been silent for this long is given up.
const SILENCE: Duration = Duration::from_secs(30);

/// A connection.
pub(crate) enum Db {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(Lent),
}

impl Db {
    pub(super) fn is_sqlite(&self) -> bool {
        matches!(self, Db::Sqlite(_))
    }

    /// Runs one statement. `sql` holds no text from outside: that goes in `values`.
    pub(super) async fn rows(&mut self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        match self {
            Db::Sqlite(connection) => {
                let query = sqlx::query_with(AssertSqlSafe(for_sqlite(sql)), value::sqlite_arguments(values)?);
                query.fetch_all(&mut **connection).await?.iter().map(Row::from_sqlite).collect()
            }
            Db::Postgres(connection) => {
                let query = sqlx::query_with(AssertSqlSafe(sql), value::postgres_arguments(values)?);
                let rows = tokio::time::timeout(SILENCE, query.fetch_all(connection.get())).await;
                self.unless_silent(rows)??.iter().map(Row::from_postgres).collect()
            }
        }
    }

    pub(super) async fn run(&mut self, sql: &str, values: Vec<Value>) -> Result<()> {
        self.rows(sql, values).await.map(drop)
    }

    pub(super) async fn all<T>(
        &mut self,
        sql: &str,
        values: Vec<Value>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(sql, values).await?.iter_mut().map(read).collect()
    }

    /// The number in the first column of the first row.
    pub(super) async fn number(&mut self, sql: &str, values: Vec<Value>) -> Result<Option<i64>> {
        Ok(self.all(sql, values, Row::take::<Option<i64>>).await?.into_iter().next().flatten())
    }

    /// Runs several statements that take no values, however long they take.
    pub(super) async fn script(&mut self, sql: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Db::Sqlite(connection) => _ = script.execute(&mut **connection).await?,
            Db::Postgres(connection) => _ = script.execute(connection.get()).await?,
        }
        Ok(())
    }

    /// Keeps the connection from going back to the pool, which rolls back what it has begun.
    pub(super) fn discard(&mut self) {
        match self {
            Db::Sqlite(connection) => connection.close_on_drop(),
            Db::Postgres(connection) => connection.discard(),
        }
    }

    fn unless_silent<T>(&mut self, answer: std::result::Result<T, tokio::time::error::Elapsed>) -> Result<T> {
        answer.map_err(|_| {
            self.discard();
            StoreError::Outage(format!("the database has not answered for {} s", SILENCE.as_secs()))
        })
    }
}

fn for_sqlite(sql: &str) -> String {
    let mut parts = sql.split("= ANY(");
    let mut translated = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        translated += "IN (SELECT value FROM json_each(";
        translated += &part.replacen(')', "))", 1);
    }
    translated.replace("GREATEST(", "max(")
}
