//! Entries as they are stored.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use shinchaku_records::{Entry, EntryQuery};
use shinchaku_shared::ids::Cursor;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::paging::Window;
use super::sources::find;
use super::{Error, Result, Updater};

/// How often the database is looked at for what other processes have stored.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// However many commits there are, a follower looks no more often than this.
const BREATH: Duration = Duration::from_millis(50);

struct Follower {
    updater: Updater,
    query: EntryQuery,
    /// Every entry up to here has been given out, or is not wanted.
    seen: Cursor,
    commits: watch::Receiver<()>,
}

impl Updater {
    /// The entries after `query.after`, or else from now on, and the cursor that they follow. The stream ends at the
    /// shutdown or on an error, and can be resumed with nothing skipped.
    pub(crate) async fn events(&self, mut query: EntryQuery) -> Result<(Cursor, impl Stream<Item = Entry> + use<>)> {
        if query.newest_first {
            return Err(Error::invalid("newest_first: events come in the order in which entries are stored"));
        }
        let mut db = self.store.read().await?;
        if let Some(text) = &query.source {
            query.source = Some(find(&mut db, text).await?.id.to_string());
        }
        let seen = match Window::new(query.after.as_deref(), None)?.after {
            Some(after) => Cursor(after),
            None => db.counters().await?.last_cursor,
        };
        query.limit = None;
        let follower = Follower { updater: self.clone(), query, seen, commits: self.store.commits() };
        let pages = stream::unfold(follower, |mut follower| async move {
            let entries = follower.next().await.inspect_err(|error| tracing::debug!("events have ended: {error}"));
            Some((stream::iter(entries.ok()?), follower))
        });
        Ok((seen, pages.flatten().take_until(self.stage.shutdown.clone().cancelled_owned())))
    }
}

impl Follower {
    /// The next entries; perhaps none.
    async fn next(&mut self) -> Result<Vec<Entry>> {
        let last = loop {
            self.commits.mark_unchanged();
            let last = self.updater.store.read().await?.counters().await?.last_cursor;
            if last > self.seen {
                break last;
            }
            sleep(BREATH).await;
            let _ = timeout(LOOK_EVERY, self.commits.changed()).await;
        };
        self.query.after = Some(self.seen.to_string());
        let page = self.updater.entries(&self.query).await?;
        // Cursors are given in commit order, so none up to `last` can still appear.
        let reached: Cursor = page.next.parse().map_err(Error::internal)?;
        self.seen = if page.more { reached } else { reached.max(last) };
        Ok(page.items)
    }
}
