//! Listing and searching entries.

use std::time::{Duration, Instant};

use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, EntryQuery, Page};
use shinchaku_rules::filter::Filter;
use shinchaku_shared::ids::Cursor;

use super::paging::Window;
use super::sources::find;
use super::{Result, Updater};
use crate::store::EntryScan;

/// A search ends its page after this long, with what it has and where it got to.
const SEARCH_TIME: Duration = Duration::from_secs(1);
const SEARCH_STEP: usize = 500;

impl Updater {
    pub(crate) async fn entries(&self, query: &EntryQuery) -> Result<Page<Entry>> {
        let window = Window::new(query.after.as_deref(), query.limit)?;
        let source = match &query.source {
            Some(text) => Some(find(&mut self.store.read().await?, text).await?),
            None => None,
        };
        let lacks_tag =
            source.as_ref().zip(query.tag.as_ref()).is_some_and(|(source, tag)| !source.options.tags.contains(tag));
        if lacks_tag {
            return Ok(window.page(Vec::new(), |entry: &Entry| entry.cursor.to_string()));
        }
        let scan = EntryScan {
            after: Cursor(window.start(query.newest_first)),
            backwards: query.newest_first,
            source: source.map(|source| source.id),
            tag: query.tag.clone(),
            since: query.since,
            with_filtered: query.filtered,
            without_private: false,
        };
        self.scan(scan, Filter::search(query.search.as_deref().unwrap_or_default()), window).await
    }

    /// The last cursor that was given. While that is `seen`, this waits up to `patience` for another.
    pub(crate) async fn last_cursor_unless(&self, seen: Option<Cursor>, patience: Duration) -> Result<Cursor> {
        let (start, mut commits) = (Instant::now(), self.store.commits());
        loop {
            let last = self.store.read().await?.counters().await?.last_cursor;
            if Some(last) != seen || start.elapsed() >= patience || self.stage.shutdown.is_cancelled() {
                return Ok(last);
            }
            let _ = tokio::time::timeout(super::polls::LOOK_AGAIN, commits.changed()).await;
        }
    }

    pub(super) async fn scan(&self, mut scan: EntryScan, search: Filter, window: Window) -> Result<Page<Entry>> {
        let page = |entries| window.page(entries, |entry: &Entry| entry.cursor.to_string());
        if search.is_open() {
            return Ok(page(self.store.read().await?.scan_entries(&scan, window.reach()).await?));
        }
        let (start, mut found) = (Instant::now(), Vec::new());
        loop {
            let mut entries = self.store.read().await?.scan_entries(&scan, SEARCH_STEP).await?;
            let (more, last, search) =
                (entries.len() == SEARCH_STEP, entries.last().map(|entry| entry.cursor), search.clone());
            let keep = move || {
                entries.retain(|entry| passes(&search, &entry.title, &entry.summary, &entry.content));
                entries
            };
            found.extend(tokio::task::spawn_blocking(keep).await?);
            scan.after = last.unwrap_or(scan.after);
            if found.len() > window.limit {
                return Ok(page(found));
            }
            if !more || start.elapsed() > SEARCH_TIME {
                return Ok(Page { items: found, next: scan.after.to_string(), more });
            }
        }
    }
}

/// Whether an entry's title and visible text pass a filter.
pub(crate) fn passes(
    filter: &Filter,
    title: &Option<String>,
    summary: &Option<String>,
    content: &Option<String>,
) -> bool {
    filter.passes(|| title.iter().cloned().chain([summary, content].into_iter().flatten().map(|html| plain_text(html))))
}
