//! Connecting.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, PgPool, SqlitePool};

use super::connection::{Db, Engine};
use super::error::{Result, StoreError};
use super::pooled_connection::PooledConnection;

/// Every statement here is meant to follow an index. The queue-like tables are tiny at one moment and huge at the
/// next, so a plan made from their statistics would not hold. A transaction whose owner has vanished must give up
/// the lock. lz4 is several times faster than the default, where the server has it.
const SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET idle_in_transaction_session_timeout = '20s'; SET client_min_messages = warning;
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)";

/// A connection never shrinks its page cache, so each is replaced this often. A server at rest then holds next to none.
const SQLITE_LIFETIME: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite { writer: SqlitePool, readers: SqlitePool },
    Postgres(PgPool),
}

impl Pools {
    pub(crate) async fn open(url: &str) -> Result<Pools> {
        if let Some(path) = url.strip_prefix("sqlite://").or_else(|| url.strip_prefix("sqlite:")) {
            Ok(sqlite(path))
        } else if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            postgres(url).await
        } else {
            Err(StoreError::Fault("its URL must start with sqlite:// or postgres://".into()))
        }
    }

    pub(crate) async fn writer(&self) -> Result<Db> {
        match self {
            Pools::Sqlite { writer, .. } => Ok(Db(Engine::Sqlite(writer.acquire().await?))),
            Pools::Postgres(_) => self.reader().await,
        }
    }

    pub(crate) async fn reader(&self) -> Result<Db> {
        Ok(Db(match self {
            Pools::Sqlite { readers, .. } => Engine::Sqlite(readers.acquire().await?),
            Pools::Postgres(pool) => {
                Engine::Postgres(PooledConnection::new(pool.acquire().await.map_err(StoreError::connecting)?))
            }
        }))
    }

    pub(crate) async fn close(&self) {
        let close = async {
            match self {
                Pools::Sqlite { writer, readers } => {
                    readers.close().await;
                    writer.close().await;
                }
                Pools::Postgres(pool) => pool.close().await,
            }
        };
        // All is committed; this only tidies up.
        let _ = tokio::time::timeout(Duration::from_secs(5), close).await;
    }
}

fn sqlite(path: &str) -> Pools {
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(Duration::from_secs(20));
    let options = options.create_if_missing(true).disable_statement_logging().row_buffer_size(1024);
    let writing = (options.clone().page_size(8192).journal_mode(SqliteJournalMode::Wal))
        .synchronous(SqliteSynchronous::Full)
        .pragma("cache_size", "-16384")
        .pragma("wal_autocheckpoint", "4000")
        .pragma("journal_size_limit", "67108864");
    let pool =
        |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false).max_lifetime(SQLITE_LIFETIME);
    Pools::Sqlite { writer: pool(1).connect_lazy_with(writing), readers: pool(4).connect_lazy_with(options) }
}

async fn postgres(url: &str) -> Result<Pools> {
    let options: PgConnectOptions = url.parse()?;
    let options = options.application_name("shinchaku").disable_statement_logging();
    // A pool would only say that it timed out; a connection of its own says why.
    match tokio::time::timeout(Duration::from_secs(10), options.connect()).await {
        Ok(connection) => connection?.close().await?,
        Err(_) => return Err(StoreError::Outage("the database does not answer".into())),
    }
    let pool = PgPoolOptions::new().max_connections(8).acquire_timeout(Duration::from_secs(10));
    let pool = pool.after_connect(|connection, _| {
        Box::pin(async { sqlx::Executor::execute(connection, SESSION).await.map(drop) })
    });
    Ok(Pools::Postgres(pool.connect_lazy_with(options)))
}
