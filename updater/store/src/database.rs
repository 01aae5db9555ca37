//! Opening the database, and getting a connection or a transaction from it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, watch};

use crate::migrate;
use crate::sql::{Db, Pools, Result};
use crate::transaction::Tx;

/// Its futures are boxed so that sqlx's code is compiled once, here, and not in every crate that awaits them.
#[derive(Clone)]
pub struct Store {
    pools: Pools,
    /// Queues this process's writers, in order and without a connection each.
    writer_permit: Arc<Mutex<()>>,
    commits: watch::Sender<()>,
}

impl Store {
    /// Opens the database, and migrates it.
    #[inline(never)]
    pub fn open(url: &str) -> BoxFuture<'_, Result<Store>> {
        Box::pin(async {
            let store = Store {
                pools: Pools::open(url).await?,
                writer_permit: Arc::default(),
                commits: watch::Sender::default(),
            };
            migrate::migrate(store.pools.writer().await?).await?;
            Ok(store)
        })
    }

    #[inline(never)]
    pub fn read(&self) -> BoxFuture<'_, Result<Db>> {
        Box::pin(self.pools.reader())
    }

    #[inline(never)]
    pub fn write(&self) -> BoxFuture<'_, Result<Tx>> {
        Box::pin(async {
            let writer_permit = self.writer_permit.clone().lock_owned().await;
            Tx::begin(self.pools.writer().await?, writer_permit, self.commits.clone()).await
        })
    }

    /// Changes at each commit of this process. Other updaters' commits are only found by looking.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.commits.subscribe()
    }

    pub async fn close(&self) {
        self.pools.close().await;
    }
}
