//! `import --discover`: what `add` does, for each address of a list.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use shinchaku_parser::{Subscription, Subscriptions};
use shinchaku_records::{Discovered, ImportQuery, NewSource, Options, RobotsOverride, Source};
use shinchaku_shared::address;

use crate::context::Context;
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::opml::{check_query, source_of};
use crate::polls::Polls;
use crate::sources::Sources;

/// How many sites are looked at side by side. The addresses of one site take turns, as its requests must.
const SITES_AT_ONCE: usize = 16;
const MOST_ADDRESSES: usize = 10_000;
/// How often a first poll is waited for, some seconds each time. A large sitemap goes on after that.
const WAITS: usize = 12;

/// Gives a line for each address of the file, as soon as that one is done. The work stops when the stream is dropped,
/// and can be repeated.
pub async fn import_with_discovery(
    context: &Context,
    file: Bytes,
    query: ImportQuery,
) -> Result<BoxStream<'static, Discovered>> {
    check_query(&query)?;
    let nesting = context.settings().max_nesting;
    let Subscriptions { accepted, rejected } =
        tokio::task::spawn_blocking(move || shinchaku_parser::subscriptions(&file, nesting)).await??;
    let total = accepted.len() + rejected.len();
    if total > MOST_ADDRESSES {
        return Err(Error::invalid(format!("discovery takes {MOST_ADDRESSES} addresses at a time; split the list")));
    }
    let mut lines = (1..).map(|position| Discovered { position, total: total as u64, ..Discovered::default() });
    let mut sites: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (subscription, line) in accepted.into_iter().zip(lines.by_ref()) {
        let site = sites.entry(subscription.url.origin().ascii_serialization()).or_default();
        site.push(discover(context.clone(), subscription, query.clone(), line));
    }
    let rejected = rejected.into_iter().zip(lines);
    let rejected: Vec<_> =
        rejected.map(|((url, cause), line)| Discovered { url, trouble: Some(cause), ..line }).collect();
    let sites: Vec<_> = sites.into_values().map(|site| stream::iter(site).then(FutureExt::boxed).boxed()).collect();
    let lines = stream::iter(rejected).chain(stream::iter(sites).flatten_unordered(SITES_AT_ONCE));
    Ok(lines.take_until(context.stage.shutdown.clone().cancelled_owned()).boxed())
}

async fn discover(
    context: Context,
    subscription: Subscription,
    query: ImportQuery,
    mut line: Discovered,
) -> Discovered {
    line.url = address::redact(subscription.url.as_str());
    // In a task of its own, so that a reader who is slow to take the lines never stalls a transaction.
    let (url, unfinished) = (line.url.clone(), line.clone());
    let work = tokio::spawn(async move {
        if let Err(error) = watch(&context, subscription, &query, &mut line).await {
            line.trouble = Some(error.to_string());
        }
        line
    });
    work.await.unwrap_or_else(|error| Discovered { url, trouble: Some(Error::from(error).to_string()), ..unfinished })
}

/// Adds one address, and fills its line in.
async fn watch(
    context: &Context,
    subscription: Subscription,
    query: &ImportQuery,
    line: &mut Discovered,
) -> Result<()> {
    // Only an export says how a source is read.
    let is_exported = subscription.options.is_some();
    let mut draft = source_of(subscription, query)?;
    let (url, dropped) = (line.url.clone(), query.no_overrides);
    line.robots_override = draft.options.ignore_robots.clone().map(|reason| RobotsOverride { url, reason, dropped });
    draft.options.ignore_robots.take_if(|_| dropped);
    let (url, kind) = (draft.url.map(String::from), is_exported.then(|| draft.kind.to_string()));
    let options = Options { select: draft.options.select.clone(), ..Options::default() };
    let bare = NewSource { url, options, ..NewSource::default() };
    let asked = NewSource { kind, name: draft.name, options: draft.options, ..bare.clone() };
    let (source, added) = match Sources::new(context).add(asked).await {
        // As in any import, a source that is watched already keeps its name and its options.
        Err(error) if error.0.reason == "exists" => Sources::new(context).add(bare).await?,
        added => added?,
    };
    (line.source, line.added) = (Some(source.clone()), added);
    if let Some(poll) = source.pending_poll {
        for _ in 0..WAITS {
            let answer = Polls::new(context).wait_for(&[poll]).await?;
            if !answer.done.is_empty() || !answer.gone.is_empty() {
                break;
            }
        }
    }
    let source = Sources::new(context).get(&source.id.to_string()).await?;
    let newest = Entries::new(context).newest_by_date(source.id, 1).await?.pop();
    line.headline = newest.and_then(|entry| entry.title.or(entry.link));
    (line.trouble, line.source) = (trouble(&source), Some(source));
    Ok(())
}

fn trouble(source: &Source) -> Option<String> {
    match &source.last_poll {
        None => Some("it has not been polled yet".into()),
        Some(poll) if !poll.is_good() => Some(poll.message.clone().unwrap_or_else(|| "its last poll failed".into())),
        Some(_) if source.entries == 0 && !source.options.allow_empty => Some("it has no entries".into()),
        Some(_) => source.doubt.as_ref().map(|doubt| &doubt.message).or(source.warnings.first()).cloned(),
    }
}
