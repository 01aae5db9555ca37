//! Fastladder's crawler API, so that scripts written for it work.

mod item;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;
use shinchaku_parser::Input;
use shinchaku_records::{FastladderFeed, Options};
use shinchaku_rules::model::{SourceRow, url_key};
use shinchaku_rules::options::{name_from, read_as};
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::{Fetch, Kind, Reading};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::fastladder::Feedlink;
use shinchaku_store::{Db, Tx};

use self::item::{Item, in_their_words};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ingest::{Arrival, ingest_and_commit};
use crate::lookup::twin_of;
use crate::opml::Opml;
use crate::options::checked_url;
use crate::scheduling::insert_sources;

const STEP: usize = 5000;

/// The items of one call that go to one feed.
struct Batch {
    /// The stored source, or else the one to be made, which has no id yet.
    source: SourceRow,
    link: Feedlink,
    reading: Reading,
    digests: BTreeMap<Digest, String>,
}

/// The calls of Fastladder's crawler API.
#[derive(Clone, Copy)]
pub struct Fastladder<'a> {
    context: &'a Context,
}

impl<'a> Fastladder<'a> {
    pub fn new(context: &'a Context) -> Self {
        Fastladder { context }
    }

    /// Stores items in their feeds, and makes the sources that are missing. One bad item refuses them all.
    pub async fn update_feeds(self, items: Vec<Value>) -> Result<()> {
        let items = items.iter().zip(1..).map(|(item, number)| Item::read(item).map_err(|fault| bad(number, &fault)));
        let items: Vec<Item> = items.collect::<Result<_>>()?;
        let mut batches = BTreeMap::new();
        let mut db = self.context.store.read().await?;
        // An item that gives the feed's title says what is made, wherever it stands.
        let (titled, others): (Vec<_>, Vec<_>) = items.iter().zip(1..).partition(|(item, _)| item.feedtitle.is_some());
        for (item, number) in titled.into_iter().chain(others) {
            if !batches.contains_key(&item.feedlink) {
                let source = match source_at(&mut db, &item.feedlink).await? {
                    Some(source) => source,
                    None => draft(item).map_err(|error| bad(number, &format!("field \"feedlink\": {error}")))?,
                };
                let description = item.feeddescription.clone().or_else(|| item.feedtitle.clone()).unwrap_or_default();
                let link = Feedlink { feedlink: item.feedlink.clone(), description };
                let batch = Batch { source, link, reading: Reading::default(), digests: BTreeMap::new() };
                batches.insert(item.feedlink.clone(), batch);
            }
        }
        drop(db);
        let settings = self.context.stage.settings.clone();
        let batches = tokio::task::spawn_blocking(move || read(items, batches, &settings)).await??;

        let (mut tx, mut arrivals) = (self.context.store.write().await?, Vec::new());
        for Batch { source, link, reading, digests } in batches.into_values() {
            let source = match source_at(&mut tx, &link.feedlink).await? {
                Some(stored) => stored,
                None if source.id == SourceId(0) => create(&mut tx, source, link).await?,
                None => return Err(Error::conflict("removed", format!("source {} has just been removed", source.id))),
            };
            store::fastladder::put_digests(&mut tx, source.id, digests).await?;
            arrivals.push(Arrival::pushed(&source, Fetch { at: Time::now(), ..Fetch::default() }, reading, true));
        }
        ingest_and_commit(self.context, tx, &arrivals).await.map(drop)
    }

    /// Those of `digests` that are not stored, sorted and each once.
    pub async fn unknown_digests(self, digests: BTreeSet<String>) -> Result<Vec<String>> {
        let asked = digests.iter().map(|digest| digest.to_ascii_lowercase()).collect();
        let stored: HashSet<String> = store::fastladder::stored_digests(&mut self.context.store.read().await?, asked)
            .await?
            .into_iter()
            .collect();
        Ok(digests.into_iter().filter(|digest| !stored.contains(&digest.to_ascii_lowercase())).collect())
    }

    /// Every source that has a URL or a feedlink, without credentials.
    pub async fn feeds(self) -> Result<Vec<FastladderFeed>> {
        let mut db = self.context.store.read().await?;
        let (mut links, mut feeds, mut after) = (store::fastladder::feedlinks(&mut db).await?, Vec::new(), SourceId(0));
        loop {
            let sources = store::sources::after(&mut db, after, None, STEP).await?;
            let Some(last) = sources.last() else { return Ok(feeds) };
            after = last.id;
            feeds.extend(sources.into_iter().filter_map(|source| {
                let link = links.remove(&source.id);
                let polled = source.url.as_ref().map(|url| address::without_credentials(url).into());
                let feedlink = polled.or_else(|| link.as_ref().map(|link| address::redact(&link.feedlink)))?;
                let (title, description) = (source.label(), link.map(|link| link.description).unwrap_or_default());
                Some(FastladderFeed { id: source.id, link: feedlink.clone(), feedlink, title, description })
            }));
        }
    }

    /// As `export`, with the push sources whose feedlink is a URL.
    pub async fn opml(self) -> Result<String> {
        let links = store::fastladder::feedlinks(&mut self.context.store.read().await?).await?.into_iter();
        let urls: HashMap<_, _> = links.filter_map(|(id, link)| Some((id, link.feedlink.parse().ok()?))).collect();
        Opml::new(self.context).export_with(&urls).await
    }
}

fn bad(number: usize, fault: &str) -> Error {
    Error::invalid(format!("item {number}: {fault}; nothing was stored"))
}

async fn source_at(db: &mut Db, feedlink: &str) -> Result<Option<SourceRow>> {
    if let Some(id) = store::fastladder::source_at_feedlink(db, feedlink).await? {
        return Ok(store::sources::get(db, id).await?);
    }
    let Ok(url) = address::parse(feedlink) else { return Ok(None) };
    Ok(store::sources::at_urls(db, &[url_key(&url)]).await?.into_iter().find(|source| source.url.is_some()))
}

/// With a title, a push source that can be found by its feedlink too. Without, a feed to be polled.
fn draft(item: &Item) -> Result<SourceRow> {
    let url = checked_url(&item.feedlink);
    Ok(match item.feedtitle.as_deref().and_then(name_from) {
        Some(name) => SourceRow {
            former_key: url.ok().as_ref().map(url_key),
            ..SourceRow::unsaved(None, Kind::Push, Some(name), Options::default())
        },
        None => SourceRow::unsaved(Some(url?), Kind::Feed, None, Options::default()),
    })
}

async fn create(tx: &mut Tx, mut source: SourceRow, link: Feedlink) -> Result<SourceRow> {
    // Two feeds may have one title, but a push source's name is its own.
    if source.kind == Kind::Push && twin_of(tx, &source).await?.is_some() {
        source.name = name_from(&format!("{} ({})", source.label(), address::redact(&link.feedlink)));
    }
    insert_sources(tx, std::slice::from_mut(&mut source)).await?;
    if source.kind == Kind::Push {
        store::fastladder::add_feedlink(tx, source.id, link).await?;
    }
    Ok(source)
}

/// Has the parser read each item into its feed's batch.
fn read(
    items: Vec<Item>,
    mut batches: BTreeMap<String, Batch>,
    settings: &Settings,
) -> Result<BTreeMap<String, Batch>> {
    // One call has one budget, as one document has.
    let mut left = settings.max_expansion;
    for (item, number) in items.into_iter().zip(1..) {
        let Some(batch) = batches.get_mut(&item.feedlink) else { continue };
        let (json, read_as) = (item.entry.to_string(), read_as(Kind::Push, &batch.source.options));
        let base = address::parse(&item.feedlink).ok().as_ref().map(address::without_credentials);
        let (url, content_type) = (base.as_ref(), Some("application/json; charset=utf-8"));
        let input = Input {
            bytes: json.as_bytes(),
            url,
            content_type,
            read_as: &read_as,
            seen: &[],
            max_nesting: settings.max_nesting,
            max_items: 1,
            max_expansion: settings.max_expansion,
        };
        let mut one =
            shinchaku_parser::read(input).map_err(|failure| bad(number, &in_their_words(&failure.message)))?;
        let size = one.items.iter().flat_map(|item| item.content.iter().chain(&item.link)).map(String::len).sum();
        left = left.checked_sub(size).ok_or_else(|| bad(number, "the items so far pass SHINCHAKU_MAX_EXPANSION"))?;
        one.warnings.extend(item.has_bad_date.then(|| "dates that could not be read were left unknown".to_owned()));
        batch.reading.items.append(&mut one.items);
        one.warnings.retain(|warning| !batch.reading.warnings.contains(warning));
        batch.reading.warnings.append(&mut one.warnings);
        (batch.reading.parser, batch.reading.format) = (one.parser, one.format);
        batch.digests.insert(item.key, item.digest);
    }
    Ok(batches)
}
