//! Entries as they are stored.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use shinchaku_records::{Entry, EntryQuery};
use shinchaku_shared::ids::Cursor;
use shinchaku_store as store;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::context::Context;
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::lookup::find;
use crate::paging::Window;

/// How often the database is looked at for what other processes have stored.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// However many commits there are, a follower looks no more often than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
/// A follower that does not read keeps one page in memory, and there may be thousands of followers.
const PAGE_BYTES: usize = 128 << 10;

struct Follower {
    context: Context,
    query: EntryQuery,
    /// Every entry up to here has been given out, or is not wanted.
    seen: Cursor,
    commits: watch::Receiver<()>,
}

impl Entries<'_> {
    /// The entries after `query.after`, or else from now on, and the cursor that they follow. The stream ends at the
    /// shutdown or on an error, and can be resumed with nothing skipped.
    pub async fn follow(self, mut query: EntryQuery) -> Result<(Cursor, impl Stream<Item = Entry> + use<>)> {
        if query.newest_first {
            return Err(Error::invalid("newest_first: events come in the order in which entries are stored"));
        }
        // A wrong query is refused now, while the answer can still say so.
        self.filter(&query).await?;
        let mut db = self.context.store.read().await?;
        if let Some(text) = &query.source {
            query.source = Some(find(&mut db, text).await?.id.to_string());
        }
        let seen = match Window::new(query.after.as_deref(), None)?.after {
            Some(after) => Cursor(after),
            None => store::horizon(&mut db).await?,
        };
        query.limit = None;
        let follower = Follower { context: self.context.clone(), query, seen, commits: self.context.store.commits() };
        let pages = stream::unfold(follower, |mut follower| async move {
            let entries = follower.next().await.inspect_err(|error| tracing::debug!("events have ended: {error}"));
            Some((stream::iter(entries.ok()?), follower))
        });
        Ok((seen, pages.flatten().take_until(self.context.stage.shutdown.clone().cancelled_owned())))
    }
}

impl Follower {
    /// The next entries; perhaps none.
    async fn next(&mut self) -> Result<Vec<Entry>> {
        let last = loop {
            self.commits.mark_unchanged();
            let last = store::horizon(&mut self.context.store.read().await?).await?;
            if last > self.seen {
                break last;
            }
            sleep(SHORTEST_PAUSE).await;
            let _ = timeout(LOOK_EVERY, self.commits.changed()).await;
        };
        self.query.after = Some(self.seen.to_string());
        let page = Entries { context: &self.context, page_bytes: Some(PAGE_BYTES) }.list(&self.query).await?;
        // No entry can still appear at or below the horizon.
        let reached: Cursor = page.next.parse().map_err(Error::internal)?;
        self.seen = if page.more { reached } else { reached.max(last) };
        Ok(page.items)
    }
}
