//! The cache in a file. Writes gather in memory, and reach the disk many at a time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context;
use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, TableDefinition};
use shinchaku_shared::time::Time;

use super::Entry;
use crate::lock;

/// Each key has its time of expiry and its value.
const TABLE: TableDefinition<&str, (i64, &[u8])> = TableDefinition::new("cache");
/// Expired entries are deleted whenever this one has expired.
const SWEPT: &str = "swept";
const SWEEP_EVERY: Duration = Duration::from_hours(24);
const PAGE_CACHE_BYTES: usize = 4 << 20;
const UNWRITTEN_BYTES: usize = 4 << 20;

type Batch = BTreeMap<String, (Time, Vec<u8>)>;

pub(super) struct Embedded {
    path: PathBuf,
    state: Mutex<State>,
    /// Held while a batch is written. Has the cause if the last one failed.
    writer: Mutex<Option<String>>,
}

#[derive(Default)]
struct State {
    /// `None` after a failed write, until the next one opens the file again.
    database: Option<Arc<Database>>,
    unwritten: Batch,
    unwritten_bytes: usize,
    being_written: Arc<Batch>,
}

impl Embedded {
    pub(super) fn open(path: &Path) -> anyhow::Result<Embedded> {
        let database = open(path).with_context(|| format!("cannot open the cache file {}", path.display()))?;
        let state = State { database: Some(Arc::new(database)), ..State::default() };
        Ok(Embedded { path: path.to_owned(), state: Mutex::new(state), writer: Mutex::default() })
    }

    pub(super) fn get(&self, keys: &[String]) -> Vec<Option<Vec<u8>>> {
        let (recent, database) = {
            let state = lock(&self.state);
            let recent = |key| state.unwritten.get(key).or_else(|| state.being_written.get(key)).cloned();
            (keys.iter().map(recent).collect::<Vec<_>>(), state.database.clone())
        };
        let table = database.as_ref().and_then(|database| database.begin_read().ok()?.open_table(TABLE).ok());
        let stored = |key: &String| {
            let found = table.as_ref()?.get(key.as_str()).ok()??;
            let (expiry, value) = found.value();
            Some((Time(expiry), value.to_vec()))
        };
        let now = Time::now();
        let found = keys.iter().zip(recent).map(|(key, recent)| recent.or_else(|| stored(key)));
        found.map(|found| found.filter(|(expiry, _)| *expiry > now).map(|(_, value)| value)).collect()
    }

    pub(super) async fn put(self: &Arc<Self>, entries: Vec<Entry>) {
        let now = Time::now();
        let is_full = {
            let mut state = lock(&self.state);
            for Entry { key, value, keep } in entries {
                state.unwritten_bytes += key.len() + value.len();
                state.unwritten.insert(key, (now + keep, value));
            }
            state.unwritten_bytes > UNWRITTEN_BYTES
        };
        if is_full {
            self.flush().await;
        }
    }

    /// Writes what has gathered. A batch that cannot be written is given up.
    pub(super) async fn flush(self: &Arc<Self>) -> Option<String> {
        if let Ok(trouble) = self.writer.try_lock()
            && lock(&self.state).unwritten.is_empty()
        {
            return trouble.clone();
        }
        let file = self.clone();
        tokio::task::spawn_blocking(move || file.write_batch()).await.unwrap_or_else(|error| Some(error.to_string()))
    }

    fn write_batch(&self) -> Option<String> {
        let mut trouble = lock(&self.writer);
        let (batch, database) = {
            let mut state = lock(&self.state);
            state.unwritten_bytes = 0;
            state.being_written = Arc::new(std::mem::take(&mut state.unwritten));
            (state.being_written.clone(), state.database.clone())
        };
        if !batch.is_empty() {
            let database = database.map_or_else(|| open(&self.path).map(Arc::new), Ok);
            let written = database.and_then(|database| write(&database, &batch).map(|()| database));
            *trouble = (written.as_ref().err())
                .map(|error| format!("cannot write the cache file {}: {error}", self.path.display()));
            let mut state = lock(&self.state);
            state.database = written.ok();
            state.being_written = Arc::default();
        }
        trouble.clone()
    }
}

fn open(path: &Path) -> anyhow::Result<Database> {
    let create = || Database::builder().set_cache_size(PAGE_CACHE_BYTES).create(path);
    // The store panics on some kinds of damage.
    match std::panic::catch_unwind(create) {
        Ok(Ok(database)) => return Ok(database),
        Ok(Err(DatabaseError::DatabaseAlreadyOpen)) => anyhow::bail!("another process is using it"),
        Ok(Err(error)) if !path.is_file() => return Err(error.into()),
        _ => tracing::warn!("the cache file {} cannot be read, and is started afresh", path.display()),
    }
    std::fs::remove_file(path)?;
    Ok(create()?)
}

fn write(database: &Database, batch: &Batch) -> anyhow::Result<()> {
    let transaction = database.begin_write()?;
    {
        let mut table = transaction.open_table(TABLE)?;
        let now = Time::now();
        if table.get(SWEPT)?.is_none_or(|swept| swept.value().0 <= now.0) {
            table.retain(|_, (expiry, _)| expiry > now.0)?;
            table.insert(SWEPT, ((now + SWEEP_EVERY).0, &[][..]))?;
        }
        for (key, (expiry, value)) in batch {
            table.insert(key.as_str(), (expiry.0, value.as_slice()))?;
        }
    }
    Ok(transaction.commit()?)
}
