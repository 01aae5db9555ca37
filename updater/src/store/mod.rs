//! All SQL.
//!
//! A [`Db`] reads. A [`Tx`] reads and writes, and only one exists at a time over all updaters: its first statement
//! takes the lock on the counters, from which ids and cursors are given.

mod copy;
mod dead;
mod entries;
mod fastladder;
mod feeds;
mod hosts;
mod identities;
mod incidents;
mod jobs;
mod migrate;
mod notifications;
mod outbox;
mod polls;
mod robots;
mod sources;
mod sql;
mod subscriptions;
mod tallies;
mod targets;
mod tokens;
mod transaction;
mod workers;

use std::sync::Arc;

pub(crate) use copy::copy;
pub(crate) use entries::{EntryScan, EntryWrite};
pub(crate) use fastladder::Feedlink;
pub(crate) use feeds::{FeedRow, Selection};
pub(crate) use hosts::{Host, HostNews};
pub(crate) use jobs::JobRow;
pub(crate) use notifications::{Alarm, NotificationRow, Recipient};
pub(crate) use outbox::{Letter, Owed};
pub(crate) use polls::{PollNotes, PollRow, Round};
pub(crate) use sources::{SourceRow, url_key};
pub(crate) use sql::{Db, StoreError, compact};
pub(crate) use subscriptions::{Hub, Subscription};
pub(crate) use targets::{Archive, Moving, Target};
use tokio::sync::{Mutex, watch};
pub(crate) use transaction::{Tx, first_id_at};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub(crate) struct Store {
    pools: sql::Pools,
    /// Queues this process's writers, in order and without a connection each.
    turn: Arc<Mutex<()>>,
    commits: watch::Sender<()>,
}

impl Store {
    /// Opens the database, and migrates it.
    pub(crate) async fn open(url: &str) -> Result<Store> {
        let store =
            Store { pools: sql::Pools::open(url).await?, turn: Arc::default(), commits: watch::Sender::default() };
        migrate::migrate(store.pools.writer().await?).await?;
        Ok(store)
    }

    pub(crate) async fn read(&self) -> Result<Db> {
        self.pools.reader().await
    }

    pub(crate) async fn write(&self) -> Result<Tx> {
        let turn = self.turn.clone().lock_owned().await;
        Tx::begin(self.pools.writer().await?, turn, self.commits.clone()).await
    }

    /// Changes at each commit of this process. Other updaters' commits are only found by looking.
    pub(crate) fn commits(&self) -> watch::Receiver<()> {
        self.commits.subscribe()
    }

    pub(crate) async fn close(&self) {
        self.pools.close().await;
    }
}
