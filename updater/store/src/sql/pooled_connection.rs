//! A connection to PostgreSQL that gives its place in the pool back, even if it has gone silent.
//!
//! sqlx pings a connection that is returned, and waits for the answer without a limit. A few connections that went
//! silent while in use would so take up the whole pool for good.

use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{PgConnection, Postgres};

const RETURN_WITHIN: Duration = Duration::from_secs(5);

pub(crate) struct PooledConnection {
    connection: PoolConnection<Postgres>,
    is_discarded: bool,
}

impl PooledConnection {
    pub(super) fn new(connection: PoolConnection<Postgres>) -> PooledConnection {
        PooledConnection { connection, is_discarded: false }
    }

    pub(super) fn get(&mut self) -> &mut PgConnection {
        &mut self.connection
    }

    pub(super) fn discard(&mut self) {
        self.is_discarded = true;
        self.connection.close_on_drop();
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        if let (false, Ok(runtime)) = (self.is_discarded, tokio::runtime::Handle::try_current()) {
            runtime.spawn(tokio::time::timeout(RETURN_WITHIN, self.connection.return_to_pool()));
        }
    }
}
