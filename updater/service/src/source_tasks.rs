//! Filtering a source's entries anew, and deleting those of a removed source, in short transactions.

use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::entries::EntryScan;
use shinchaku_store::source_tasks::SourceTask;

use crate::context::Context;
use crate::entries::passes;
use crate::error::Result;

const FILTERED_IN_A_STEP: usize = 5000;

/// Does the source's task to its end, even if the caller stops waiting.
pub(crate) async fn finish(context: &Context, source: SourceId) -> Result<()> {
    let context = context.clone();
    tokio::spawn(async move {
        while step(&context, source).await? {}
        Ok(())
    })
    .await?
}

/// Does the next step of the source's task, and returns whether more may be left. Any updater may do any step.
pub(crate) async fn step(context: &Context, source: SourceId) -> Result<bool> {
    let mut tx = context.store.write().await?;
    let left = match store::source_tasks::get(&mut tx, source).await? {
        None => None,
        Some(SourceTask::Refilter(after)) => refilter(&mut tx, source, after).await?.map(SourceTask::Refilter),
        Some(SourceTask::Remove) => store::removal::delete_some(&mut tx, source).await?.then_some(SourceTask::Remove),
    };
    store::source_tasks::set(&mut tx, source, left).await?;
    tx.commit().await?;
    Ok(left.is_some())
}

/// Applies the source's filter to its next entries. Returns how far it came, if others are left.
async fn refilter(tx: &mut Tx, source: SourceId, after: Cursor) -> Result<Option<Cursor>> {
    let Some(filter) = store::sources::get(tx, source).await?.map(|source| source.filter()) else { return Ok(None) };
    let scan = EntryScan { after, source: Some(source), with_filtered: true, ..EntryScan::default() };
    let scanned = store::entries::scan(tx, &scan, FILTERED_IN_A_STEP).await?;
    let changed = scanned.entries.iter().filter(|entry| passes(&filter, entry) != entry.matched);
    let (hidden, shown): (Vec<_>, Vec<_>) = changed.partition(|entry| entry.matched);
    for (entries, matched) in [(hidden, false), (shown, true)] {
        store::entries::set_matched(tx, entries.iter().map(|entry| entry.cursor).collect(), matched).await?;
    }
    Ok(scanned.continues_after)
}
