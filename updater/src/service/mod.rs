//! The use cases. Each is a method of [`Updater`].

mod coverage;
mod crawlers;
mod dead;
mod discovery;
mod entries;
mod error;
mod events;
mod fastladder;
mod feeds;
mod ingest;
mod lease;
mod metrics;
mod notifications;
mod paging;
mod polls;
mod push;
mod sources;
mod stage;
mod status;
#[cfg(test)]
mod tests;
mod tokens;
mod upkeep;
mod websub;
mod why;

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::anyhow;
pub(crate) use coverage::{Coverage, Overview};
pub(crate) use crawlers::Handback;
pub(crate) use error::{Error, Result};
pub(crate) use feeds::FeedPage;
use shinchaku_shared::address;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_shared::worker::Stage;
pub(crate) use tokens::Caller;
use tokio::sync::Notify;
pub(crate) use websub::Intent;

use crate::DataFolder;
use crate::notify::Courier;
use crate::store::{self, Store, StoreError};

/// What an updater is run for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// One command, in its own process. Only the polls that were asked for are leased.
    Command,
    /// All stages in one process.
    Serve,
    /// One of the workers around RabbitMQ.
    Cluster,
}

#[derive(Clone)]
pub struct Updater(Arc<Shared>);

/// What the clones of an [`Updater`] share.
pub struct Shared {
    pub(crate) stage: Stage,
    pub(crate) folder: DataFolder,
    pub(crate) token: String,
    pub(crate) mode: Mode,
    store: Store,
    /// Marks the leases of jobs that live in this process's own queues, and so end with it. 0 in a cluster.
    holder: i64,
    courier: Courier,
    /// Whether a command has done something after which it delivers what is owed.
    delivers: AtomicBool,
    /// Set off when a notification is added, which may take digests.
    digest_wanted: Notify,
    started: Time,
    metrics: metrics::Metrics,
    stalls: stage::Stalls,
    /// The last job that was leased for a suspect. Only a transaction reads or writes it.
    on_trial: std::sync::atomic::AtomicI64,
}

impl Deref for Updater {
    type Target = Shared;
    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Updater {
    /// Opens the database and migrates it. In a cluster it waits for a database that is down.
    ///
    /// Unless it runs in a cluster, the caller holds the folder's lock.
    pub async fn open(stage: Stage, folder: &DataFolder, mode: Mode) -> anyhow::Result<Updater> {
        let token = folder.token(&stage.settings)?;
        let url = folder.database_url(&stage.settings);
        let store = loop {
            match Store::open(&url).await {
                Err(StoreError::Outage(cause)) if mode == Mode::Cluster => {
                    if stage.trouble().as_ref() != Some(&cause) {
                        tracing::warn!("waiting for {}: {cause}", shown(&url));
                    }
                    stage.set_trouble(Some(cause));
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                opened => break opened.map_err(|error| unopened(&url, &error))?,
            }
        };
        stage.set_trouble(None);
        let place = Digest::of_parts([token.as_bytes(), folder.path().as_os_str().as_encoded_bytes()]);
        let holder = if mode == Mode::Cluster { 0 } else { place.0 | 1 };
        let (folder, started, metrics) = (folder.clone(), Time::now(), metrics::Metrics::default());
        let courier = Courier::new(store.clone(), stage.clone(), holder);
        Ok(Updater(Arc::new(Shared {
            stage,
            folder,
            token,
            mode,
            store,
            holder,
            courier,
            delivers: AtomicBool::default(),
            digest_wanted: Notify::new(),
            started,
            metrics,
            stalls: Default::default(),
            on_trial: Default::default(),
        })))
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.stage.settings
    }
}

/// Copies all that the folder's SQLite database holds into an empty PostgreSQL database, and returns how many rows
/// each table had. The old database is left as it is.
pub async fn move_database(from: &Settings, folder: &DataFolder, to: &str) -> anyhow::Result<Vec<(String, u64)>> {
    let open = async |url: &str| Store::open(url).await.map_err(|error| unopened(url, &error));
    let (old, new) = (open(&folder.database_url(from)).await?, open(to).await?);
    let copied = store::copy(&old, &new).await;
    tokio::join!(old.close(), new.close());
    Ok(copied?)
}

/// A database's URL without its password, which may stand in the query too.
fn shown(url: &str) -> String {
    let url = url.split("password=").next().unwrap_or_default();
    let without_user = url.split_once("://").zip(url.rsplit_once('@'));
    let url =
        without_user.map_or_else(|| address::redact(url), |((scheme, _), (_, rest))| format!("{scheme}://***@{rest}"));
    if url.contains("://") { url.split('?').next().unwrap_or_default().to_owned() } else { "the database".into() }
}

fn unopened(url: &str, error: &StoreError) -> anyhow::Error {
    anyhow!("cannot open {}: {error} (SHINCHAKU_DATABASE_URL says where the database is)", shown(url))
}
