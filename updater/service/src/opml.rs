//! Import and export.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shinchaku_parser::{Subscription, Subscriptions};
use shinchaku_records::{ImportQuery, Imported, Options, Rejected, RobotsOverride};
use shinchaku_rules::model::{SourceRow, url_key};
use shinchaku_rules::options::name_from;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::Kind;
use shinchaku_store as store;
use tokio::sync::mpsc;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::lookup::is_twin;
use crate::options::{checked, checked_url};
use crate::scheduling::insert_sources;

const STEP: usize = 5000;
/// A file that is all mistakes must not become an answer that is larger than itself.
const MOST_REJECTED: usize = 10_000;

/// What an export keeps in an outline's `shinchaku:options`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Exported {
    kind: Kind,
    #[serde(flatten)]
    options: Options,
}

/// Importing and exporting sources.
#[derive(Clone, Copy)]
pub struct Opml<'a> {
    context: &'a Context,
}

impl<'a> Opml<'a> {
    pub fn new(context: &'a Context) -> Self {
        Opml { context }
    }

    /// Adds the sources of OPML, a list of URLs or a table, a batch at a time. Fetches nothing.
    pub async fn import(self, file: Bytes, query: &ImportQuery) -> Result<Imported> {
        check_query(query)?;
        let (nesting, (sender, mut batches)) = (self.context.settings().max_nesting, mpsc::channel(1));
        let reading = tokio::task::spawn_blocking(move || {
            // Sending fails only when the import has been given up.
            shinchaku_parser::subscriptions_in_batches(&file, nesting, STEP, &mut |batch| {
                drop(sender.blocking_send(batch))
            })
        });
        let (mut imported, mut first_added, mut unlisted) = (Imported::default(), None, 0);
        while let Some(Subscriptions { accepted, rejected }) = batches.recv().await {
            imported.rejected.extend(rejected.into_iter().map(|(url, cause)| Rejected { url, cause }));
            let mut sources = Vec::new();
            for subscription in accepted {
                let url = address::redact(subscription.url.as_str());
                match source_of(subscription, query) {
                    Ok(mut source) => {
                        let (reason, dropped) = (source.options.ignore_robots.clone(), query.no_overrides);
                        imported.robots_overrides.extend(reason.map(|reason| RobotsOverride { url, reason, dropped }));
                        source.options.ignore_robots.take_if(|_| dropped);
                        sources.push(source);
                    }
                    Err(error) => imported.rejected.push(Rejected { url, cause: error.to_string() }),
                }
            }
            unlisted += imported.rejected.len().saturating_sub(MOST_REJECTED);
            imported.rejected.truncate(MOST_REJECTED);
            self.add_unknown(sources, &mut first_added, &mut imported).await?;
        }
        reading.await??;
        if unlisted > 0 {
            let cause = format!("only the first {MOST_REJECTED} rejections are listed");
            imported.rejected.push(Rejected { url: format!("{unlisted} more"), cause });
        }
        Ok(imported)
    }

    /// `first_added` is the first source that this import has added, in this batch or an earlier one.
    async fn add_unknown(
        self,
        sources: Vec<SourceRow>,
        first_added: &mut Option<SourceId>,
        imported: &mut Imported,
    ) -> Result<()> {
        if sources.is_empty() {
            return Ok(());
        }
        let keys: Vec<Digest> = sources.iter().flat_map(|source| &source.url).map(url_key).collect();
        let mut tx = self.context.store.write().await?;
        let mut all = store::sources::at_urls(&mut tx, &keys).await?;
        all.retain(|source| source.url.is_some());
        let stored = all.len();
        let mut at: HashMap<Digest, Vec<usize>> = HashMap::new();
        for (index, source) in all.iter().enumerate() {
            source
                .url
                .iter()
                .map(url_key)
                .chain(source.former_key)
                .for_each(|key| at.entry(key).or_default().push(index));
        }
        let mut retagged = BTreeSet::new();
        for (source, key) in sources.into_iter().zip(keys) {
            let neighbours = at.entry(key).or_default();
            match neighbours.iter().copied().find(|index| is_twin(&source, &all[*index])) {
                Some(twin) if twin < stored && first_added.is_none_or(|first| all[twin].id < first) => {
                    imported.existing += 1
                }
                // A file may list a feed in several folders.
                Some(twin) => {
                    let tags = &mut all[twin].options.tags;
                    let more: Vec<String> = source.options.tags.into_iter().filter(|tag| !tags.contains(tag)).collect();
                    retagged.extend((twin < stored && !more.is_empty()).then_some(twin));
                    tags.extend(more);
                }
                None => {
                    neighbours.push(all.len());
                    all.push(source);
                }
            }
        }
        let retagged: Vec<SourceRow> = retagged.into_iter().map(|twin| all[twin].clone()).collect();
        store::sources::put(&mut tx, &retagged).await?;
        insert_sources(&mut tx, &mut all[stored..]).await?;
        tx.commit().await?;
        *first_added = first_added.or(all.get(stored).map(|source| source.id));
        imported.added += (all.len() - stored) as u64;
        Ok(())
    }

    /// The polled sources as OPML, without their credentials, headers and proxies.
    pub async fn export(self) -> Result<String> {
        self.export_with(&HashMap::new()).await
    }

    /// As [`Opml::export`], with these push sources as feeds at these URLs.
    pub(crate) async fn export_with(self, pushed: &HashMap<SourceId, url::Url>) -> Result<String> {
        let mut opml = String::from(concat!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opml version=\"2.0\" xmlns:shinchaku=\"urn:shinchaku:opml\">\n",
            "<head><title>Shinchaku sources</title></head>\n<body>\n"
        ));
        let mut after = SourceId(0);
        loop {
            let mut sources = store::sources::after(&mut self.context.store.read().await?, after, None, STEP).await?;
            for source in &mut sources {
                if let Some(url) = pushed.get(&source.id) {
                    (source.url, source.kind) = (Some(url.clone()), Kind::Feed);
                }
            }
            let Some(last) = sources.last() else { return Ok(opml + "</body>\n</opml>\n") };
            after = last.id;
            // Other readers know folders only, so a source stands in that of its first tag.
            let mut folders: BTreeMap<Option<&String>, String> = BTreeMap::new();
            for source in &sources {
                folders.entry(source.options.tags.first()).or_default().extend(outline(source));
            }
            for (folder, outlines) in folders {
                match folder {
                    Some(tag) => opml += &format!("<outline text=\"{}\">\n{outlines}</outline>\n", attribute(tag)),
                    None => opml += &outlines,
                }
            }
        }
    }
}

/// A wrong tag or zone is one mistake of the request, and not one on every line of the file.
pub(crate) fn check_query(query: &ImportQuery) -> Result<()> {
    let (tags, time_zone) = (query.tag.iter().cloned().collect(), query.time_zone.clone());
    checked(Options { tags, time_zone, ..Options::default() }, Kind::Feed).map(drop)
}

pub(crate) fn source_of(subscription: Subscription, query: &ImportQuery) -> Result<SourceRow> {
    let url = checked_url(subscription.url.as_str())?;
    let exported = subscription.options.as_deref().map(serde_json::from_str::<Exported>).transpose();
    let exported =
        exported.map_err(|error| Error::invalid(format!("its shinchaku:options cannot be read: {error}")))?;
    let Exported { kind, mut options } = exported.unwrap_or_default();
    if kind == Kind::Push {
        return Err(Error::invalid("a push source has no URL"));
    }
    if options.tags.is_empty() {
        options.tags = subscription.tags.iter().filter_map(|tag| name_from(tag)).collect();
    }
    options.tags.extend(query.tag.clone());
    options.time_zone = shinchaku_shared::time::or_local_zone(options.time_zone.take().or(query.time_zone.clone()));
    let name = subscription.name.as_deref().filter(|name| *name != url.as_str()).and_then(name_from);
    Ok(SourceRow::unsaved(Some(url), kind, name, checked(without_privileges(options), kind)?))
}

/// The options that a file may carry. It may come from anyone and go to anyone, so it neither gives away secrets nor
/// steers our requests.
fn without_privileges(options: Options) -> Options {
    let (headers, proxy, allow_private, archive, backlog, render, plain_polls) = Default::default();
    Options { headers, proxy, allow_private, archive, backlog, render, plain_polls, ..options }
}

fn outline(source: &SourceRow) -> Option<String> {
    let url = address::without_credentials(source.url.as_ref()?);
    let (text, url) = (attribute(source.name.as_deref().unwrap_or(url.as_str())), attribute(url.as_str()));
    let mut outline = format!("<outline type=\"rss\" text=\"{text}\" title=\"{text}\" xmlUrl=\"{url}\"");
    let mut options = without_privileges(source.options.clone());
    if options.tags.len() < 2 {
        options.tags.clear();
    }
    if source.kind != Kind::Feed || options != Options::default() {
        let json = store::compact(&Exported { kind: source.kind, options });
        write!(outline, " shinchaku:options=\"{}\"", attribute(&json)).ok()?;
    }
    Some(outline + "/>\n")
}

/// Text as the value of an XML attribute. What XML cannot hold is left out.
fn attribute(text: &str) -> String {
    let allowed: String =
        text.chars().filter(|letter| *letter >= ' ' && !matches!(letter, '\u{fffe}' | '\u{ffff}')).collect();
    quick_xml::escape::escape(allowed).into_owned()
}
