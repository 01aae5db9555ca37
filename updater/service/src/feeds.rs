//! Output feeds: a source, a tag or a search behind an unguessable key.

use std::collections::HashMap;

use http::StatusCode;
use shinchaku_records::{Entry, Feed, NewFeed, Page, Paging};
use shinchaku_rules::filter::Filter;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_store as store;
use shinchaku_store::Db;
use shinchaku_store::entries::EntryScan;
use shinchaku_store::feeds::{FeedRow, Selection};

use crate::context::Context;
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::lookup::find;
use crate::options::{checked_query, filled};
use crate::paging::Window;
use crate::topics;

/// One document of a feed.
pub struct FeedPage {
    pub feed: Feed,
    /// Newest first.
    pub entries: Vec<Entry>,
    /// What to call the entries' sources.
    pub names: HashMap<SourceId, String>,
    /// The `after` of the page with the entries before these, if there may be any.
    pub older: Option<String>,
}

/// Making output feeds, and reading them.
#[derive(Clone, Copy)]
pub struct OutputFeeds<'a> {
    context: &'a Context,
}

impl<'a> OutputFeeds<'a> {
    pub fn new(context: &'a Context) -> Self {
        OutputFeeds { context }
    }

    pub async fn list(self, paging: &Paging) -> Result<Page<Feed>> {
        let (window, mut db) = (Window::of(paging)?, self.context.store.read().await?);
        let rows = store::feeds::after(&mut db, window.start(false), window.reach()).await?;
        let names = names(&mut db, rows.iter().filter_map(|row| row.selection.source).collect()).await?;
        let feeds = rows.into_iter().map(|row| self.show(row, &names)).collect();
        Ok(window.page(feeds, |feed| feed.id.clone()))
    }

    /// The feed of all of a source's entries, if one has been made.
    pub async fn of_source(self, source: SourceId) -> Result<Option<Feed>> {
        let mut db = self.context.store.read().await?;
        let row =
            store::feeds::by_selection(&mut db, &Selection { source: Some(source), ..Selection::default() }).await?;
        let names = names(&mut db, vec![source]).await?;
        Ok(row.map(|row| self.show(row, &names)))
    }

    /// Makes a feed, or returns the one that there is for the same entries.
    pub async fn add(self, request: NewFeed) -> Result<Feed> {
        let source = match &request.source {
            Some(text) => Some(find(&mut self.context.store.read().await?, text).await?.id),
            None => None,
        };
        let tag = request.tag.map(|tag| filled("tag", &tag)).transpose()?;
        let search = request.search.map(|words| filled("search", &words)).transpose()?;
        request.query.as_deref().map(checked_query).transpose()?;
        let mut key = [0; 20];
        getrandom::fill(&mut key).map_err(Error::internal)?;
        let mut tx = self.context.store.write().await?;
        let (query, topic) = (request.query, topics::stored_name(&mut tx, request.topic.as_deref()).await?);
        let row = store::feeds::put(&mut tx, Selection { source, tag, search, query, topic }, hex::encode(key)).await?;
        let names = names(&mut tx, source.into_iter().collect()).await?;
        tx.commit().await?;
        Ok(self.show(row, &names))
    }

    pub async fn remove(self, id: &str) -> Result<Feed> {
        let unknown = || Error::not_found(format!("no feed has the id {id:?}; `shinchaku feed list` shows them"));
        let row = store::feeds::get(&mut self.context.store.read().await?, id.parse().map_err(|_| unknown())?)
            .await?
            .ok_or_else(unknown)?;
        let mut tx = self.context.store.write().await?;
        store::feeds::delete(&mut tx, row.id).await?;
        let names = names(&mut tx, row.selection.source.into_iter().collect()).await?;
        tx.commit().await?;
        Ok(self.show(row, &names))
    }

    pub async fn page(self, key: &str, paging: &Paging) -> Result<FeedPage> {
        let (window, mut db) = (Window::of(paging)?, self.context.store.read().await?);
        let row = store::feeds::by_key(&mut db, key).await?.ok_or_else(|| Error::not_found("there is no such feed"))?;
        let Selection { source, tag, search, query, topic } = row.selection.clone();
        let conditions = topics::conditions(&mut db, query.as_deref(), topic.as_deref()).await?;
        let mut lacks_tag = false;
        if let Some(id) = source {
            let gone = || Error::new(StatusCode::GONE, "gone", "the source of this feed has been removed");
            let tags = store::sources::get(&mut db, id).await?.ok_or_else(gone)?.options.tags;
            lacks_tag = tag.as_ref().is_some_and(|tag| !tags.contains(tag));
        }
        drop(db);
        let (after, without_private) = (Cursor(window.start(true)), source.is_none());
        let scan = EntryScan { after, backwards: true, source, tag, without_private, ..EntryScan::default() };
        let (entries, older) = if lacks_tag {
            (Vec::new(), None)
        } else {
            let page = Entries::new(self.context)
                .scan(scan, Filter::search(search.as_deref().unwrap_or_default()).and(conditions), window)
                .await?;
            (page.items, page.more.then_some(page.next))
        };
        let sources = entries.iter().map(|entry| entry.source).chain(source).collect();
        let names = names(&mut self.context.store.read().await?, sources).await?;
        Ok(FeedPage { feed: self.show(row, &names), entries, names, older })
    }

    fn show(self, row: FeedRow, names: &HashMap<SourceId, String>) -> Feed {
        let FeedRow { id, key, created, selection: Selection { source, tag, search, query, topic } } = row;
        let name = source.map(|id| names.get(&id).cloned().unwrap_or_else(|| "a source that was removed".into()));
        let parts = [
            name,
            tag.as_ref().map(|tag| format!("tag {tag}")),
            search.as_ref().map(|words| format!("“{words}”")),
            query.clone(),
            topic.clone(),
        ];
        let title = parts.into_iter().flatten().reduce(|title, part| format!("{title}, {part}"));
        let base = self.context.settings().public_url.clone().or_else(|| self.context.folder.server());
        let base = base.map_or_else(|| format!("http://{}", self.context.settings().listen), String::from);
        let [atom, json] =
            ["atom", "json"].map(|format| format!("{}/feeds/{key}.{format}", base.trim_end_matches('/')));
        let title = title.unwrap_or_else(|| "All sources".into());
        Feed { id: id.to_string(), title, source, tag, search, query, topic, created, key, atom, json }
    }
}

/// A source without a name goes by its host: the rest of its URL may be a secret.
async fn names(db: &mut Db, sources: Vec<SourceId>) -> Result<HashMap<SourceId, String>> {
    let named = store::sources::by_ids(db, sources).await?.into_iter().map(|(id, source)| {
        (id, source.name.or_else(|| source.url.as_ref().map(|url| address::host(url).into())).unwrap_or_default())
    });
    Ok(named.collect())
}
