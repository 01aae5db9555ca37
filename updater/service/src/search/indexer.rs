//! Building the search index behind the cursor. Entries are read and indexed outside any transaction, so crawling
//! waits only while a finished segment is written.

use std::time::Duration;

use shinchaku_parser::plain_text;
use shinchaku_rules::query::Searchable;
use shinchaku_rules::search_index::{self, SegmentBuilder};
use shinchaku_shared::ids::Cursor;
use shinchaku_shared::settings::SearchIndex;
use shinchaku_store as store;
use shinchaku_store::Db;
use shinchaku_store::entries::{EntryScan, Scanned};
use shinchaku_store::search_index::Segment;

use crate::context::{Context, Mode};
use crate::error::Result;

/// What is visible of HTML is the parser's decision, so a new parser makes a new index.
pub(super) const VERSION: i64 = search_index::FORMAT * 1000 + shinchaku_parser::VERSION as i64;
/// Small segments keep the tail that a search must scan short. They are replaced by a large one when there are enough,
/// since a search reads a few rows of every segment.
const SIZES: [u16; 2] = [4096, 128];
/// With more edited entries than this, the segment that has the most of them is built again.
const MOST_EDITS: usize = 128;
const ENTRIES_IN_A_STEP: usize = 256;
const LOOK_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) struct Indexer<'a> {
    context: &'a Context,
}

impl<'a> Indexer<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Indexer { context }
    }

    /// In a server, keeps the index up until the shutdown. Until an index is wanted, it only waits.
    pub(crate) async fn keep_indexing(self) {
        let shutdown = &self.context.stage.shutdown;
        if self.context.mode == Mode::Command {
            return;
        }
        while !shutdown.is_cancelled() {
            let step = self.context.outages.retry_and_log("indexing for search", || self.step());
            match step.await {
                Some(Progress::Made) => {}
                Some(Progress::UpToDate) => _ = self.context.pause(LOOK_EVERY).await,
                Some(Progress::NotWanted) | None => {
                    tokio::select! {
                        _ = self.context.pause(LOOK_EVERY * 150) => {}
                        () = self.context.index_wanted.notified() => {}
                    }
                }
            }
        }
    }

    /// Called when a search has run out of time. A command has no background, so it builds one segment itself.
    pub(crate) async fn ask(self) -> Result<()> {
        if self.context.settings().search_index == SearchIndex::Off {
            return Ok(());
        }
        if store::search_index::version(&mut self.context.store.read().await?).await?.is_none() {
            self.create().await?;
        }
        self.context.index_wanted.notify_one();
        if self.context.mode == Mode::Command {
            self.step().await?;
        }
        Ok(())
    }

    async fn create(self) -> Result<()> {
        let mut tx = self.context.store.write().await?;
        store::search_index::create(&mut tx, VERSION).await?;
        Ok(tx.commit().await?)
    }

    /// Does one piece of what the setting and the stored entries call for.
    pub(crate) async fn step(self) -> Result<Progress> {
        let version = store::search_index::version(&mut self.context.store.read().await?).await?;
        match (version, self.context.settings().search_index) {
            (None, SearchIndex::On) => self.create().await?,
            (None, _) => return Ok(Progress::NotWanted),
            // An updater of a later release keeps it.
            (Some(version), _) if version > VERSION => return Ok(Progress::NotWanted),
            (Some(version), setting) if version < VERSION || setting == SearchIndex::Off => {
                let mut tx = self.context.store.write().await?;
                store::search_index::shrink(&mut tx).await?;
                tx.commit().await?;
            }
            (Some(_), _) => {
                let mut db = self.context.store.read().await?;
                let segments = store::search_index::segments(&mut db).await?;
                let pruned = store::search_index::pruned_until(&mut db).await?;
                if let Some(expired) = segments.first().filter(|segment| segment.last <= pruned) {
                    drop(db);
                    let mut tx = self.context.store.write().await?;
                    store::search_index::delete_segments(&mut tx, &[*expired]).await?;
                    tx.commit().await?;
                    return Ok(Progress::Made);
                }
                let Some(next) = next_segment(&mut db, &segments).await? else { return Ok(Progress::UpToDate) };
                drop(db);
                self.build(next, &segments).await?;
            }
        }
        Ok(Progress::Made)
    }

    /// Builds a segment, and stores it in the place of those that it overlaps.
    async fn build(self, segment: Segment, known: &[Segment]) -> Result<()> {
        // Read before the entries, so that an edit in between stays noted.
        let edits =
            store::search_index::edits(&mut self.context.store.read().await?, segment.after, segment.last).await?;
        let mut builder = SegmentBuilder::new(segment.size as u16);
        let mut scan = EntryScan { after: segment.after, with_filtered: true, ..EntryScan::default() };
        while scan.after < segment.last {
            let mut db = self.context.store.read().await?;
            let Scanned { entries, continues_after } =
                store::entries::scan(&mut db, &scan, ENTRIES_IN_A_STEP.min(segment.size)).await?;
            drop(db);
            scan.after = continues_after.unwrap_or(segment.last);
            let add = move || {
                for entry in entries.iter().filter(|entry| entry.cursor <= segment.last) {
                    builder.add(entry.cursor, &Searchable::of_entry(entry, plain_text));
                }
                builder
            };
            builder = tokio::task::spawn_blocking(add).await?;
            if self.context.stage.shutdown.is_cancelled() {
                return Ok(());
            }
        }
        let buckets = tokio::task::spawn_blocking(|| builder.finish()).await?;
        let mut tx = self.context.store.write().await?;
        // Another updater may have come first.
        let is_wanted = store::search_index::version(&mut tx).await? == Some(VERSION);
        if is_wanted && store::search_index::segments(&mut tx).await? == known {
            let is_rebuilt = known.contains(&segment);
            let is_replaced = |old: &Segment| if is_rebuilt { *old == segment } else { old.last > segment.after };
            let replaced: Vec<Segment> = known.iter().copied().filter(is_replaced).collect();
            store::search_index::delete_segments(&mut tx, &replaced).await?;
            store::search_index::add_segment(&mut tx, segment, buckets).await?;
            store::search_index::forget_edits(&mut tx, segment, &edits).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// What a step found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Progress {
    Made,
    UpToDate,
    NotWanted,
}

/// The segment to build next: the largest that the entries at the end fill, or else a stored one with many edits.
async fn next_segment(db: &mut Db, segments: &[Segment]) -> Result<Option<Segment>> {
    for size in SIZES.map(usize::from) {
        let after = segments.iter().rfind(|segment| segment.size >= size).map_or(Cursor(0), |segment| segment.last);
        if let Some(last) = store::search_index::cursor_after(db, after, size).await? {
            return Ok(Some(Segment { id: 0, after, last, size }));
        }
    }
    let Some(last) = segments.last() else { return Ok(None) };
    let edits = store::search_index::edits(db, Cursor(0), last.last).await?;
    let edits_in = |segment: &&Segment| edits.range(Cursor(segment.after.0 + 1)..=segment.last).count();
    Ok(segments.iter().max_by_key(edits_in).filter(|_| edits.len() > MOST_EDITS).copied())
}
