//! Searching entries: the index rules most of them out, and the filter itself decides on the rest.

mod candidates;
mod indexer;

use std::sync::Arc;
use std::time::{Duration, Instant};

use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, Page};
use shinchaku_rules::filter::Filter;
use shinchaku_rules::query::Searchable;
use shinchaku_rules::search_index::Plan;
use shinchaku_shared::settings::SearchIndex;
use shinchaku_store::entries::{EntryScan, SCANNED_BYTES};

use self::candidates::Candidates;
pub(crate) use self::indexer::Indexer;
#[cfg(test)]
pub(crate) use self::indexer::Progress;
use crate::context::Context;
use crate::error::Result;
use crate::paging::Window;

/// A search ends its page after this long, with what it has and where it got to.
const SEARCH_TIME: Duration = Duration::from_secs(1);

/// One page of the entries of a scan that pass a filter.
pub(crate) async fn search(context: &Context, scan: EntryScan, filter: Filter, window: Window) -> Result<Page<Entry>> {
    let plan = Plan::of_all(filter.conditions()).filter(|_| context.settings().search_index != SearchIndex::Off);
    let (start, index_would_help, filter) = (Instant::now(), plan.is_some(), Arc::new(filter));
    let most_bytes = scan.bytes.unwrap_or(SCANNED_BYTES) / 2;
    let mut candidates = Candidates::new(&mut context.store.read().await?, scan, plan).await?;
    let mut found = Vec::new();
    while candidates.more && start.elapsed() < SEARCH_TIME {
        let entries = candidates.next(&mut context.store.read().await?).await?;
        let (filter, wanted) = (filter.clone(), window.reach() - found.len());
        let keep = move || entries.into_iter().filter(|entry| passes(&filter, entry)).take(wanted).collect::<Vec<_>>();
        found.extend(tokio::task::spawn_blocking(keep).await?);
        if found.len() > window.limit {
            return Ok(window.page(found, |entry| entry.cursor.to_string()));
        }
        if found.iter().map(text_bytes).sum::<usize>() > most_bytes {
            break;
        }
    }
    if candidates.more && index_would_help && start.elapsed() >= SEARCH_TIME {
        Indexer::new(context).ask().await?;
    }
    Ok(Page { items: found, next: candidates.scan.after.to_string(), more: candidates.more })
}

fn text_bytes(entry: &Entry) -> usize {
    let article = entry.article.as_ref().and_then(|article| article.content.as_ref());
    [&entry.title, &entry.summary, &entry.content].into_iter().flatten().chain(article).map(String::len).sum()
}

/// Whether an entry, with its article, passes a filter.
pub(crate) fn passes(filter: &Filter, entry: &Entry) -> bool {
    filter.is_open() || filter.passes(&Searchable::of_entry(entry, plain_text))
}
