//! Output feeds: a source, a tag or a search behind an unguessable key.

use std::collections::HashMap;

use axum::http::StatusCode;
use shinchaku_records::{Entry, Feed, NewFeed, Page, Paging};
use shinchaku_rules::filter::Filter;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Cursor, SourceId};

use super::paging::Window;
use super::sources::find;
use super::{Error, Result, Updater};
use crate::store::{Db, EntryScan, FeedRow, Selection};

/// One document of a feed.
pub(crate) struct FeedPage {
    pub feed: Feed,
    /// Newest first.
    pub entries: Vec<Entry>,
    /// What to call the entries' sources.
    pub names: HashMap<SourceId, String>,
    /// The `after` of the page with the entries before these, if there may be any.
    pub older: Option<String>,
}

impl Updater {
    pub(crate) async fn feeds(&self, paging: &Paging) -> Result<Page<Feed>> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let rows = db.feeds_after(window.start(false), window.reach()).await?;
        let names = names(&mut db, rows.iter().filter_map(|row| row.selection.source).collect()).await?;
        let feeds = rows.into_iter().map(|row| self.show_feed(row, &names)).collect();
        Ok(window.page(feeds, |feed| feed.id.clone()))
    }

    /// The feed of all of a source's entries, if one has been made.
    pub(crate) async fn feed_of(&self, source: SourceId) -> Result<Option<Feed>> {
        let mut db = self.store.read().await?;
        let row = db.feed_of(&Selection { source: Some(source), tag: None, search: None }).await?;
        let names = names(&mut db, vec![source]).await?;
        Ok(row.map(|row| self.show_feed(row, &names)))
    }

    /// Makes a feed, or returns the one that there is for the same entries.
    pub(crate) async fn add_feed(&self, request: NewFeed) -> Result<Feed> {
        let source = match &request.source {
            Some(text) => Some(find(&mut self.store.read().await?, text).await?.id),
            None => None,
        };
        let tag = request.tag.map(|tag| filled("tag", &tag)).transpose()?;
        let search = request.search.map(|words| filled("search", &words)).transpose()?;
        let mut key = [0; 20];
        getrandom::fill(&mut key).map_err(Error::internal)?;
        let mut tx = self.store.write().await?;
        let row = tx.put_feed(Selection { source, tag, search }, hex::encode(key)).await?;
        let names = names(&mut tx, source.into_iter().collect()).await?;
        tx.commit().await?;
        Ok(self.show_feed(row, &names))
    }

    pub(crate) async fn remove_feed(&self, id: &str) -> Result<Feed> {
        let unknown = || Error::not_found(format!("no feed has the id {id:?}; `shinchaku feed list` shows them"));
        let row = self.store.read().await?.feed(id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)?;
        let mut tx = self.store.write().await?;
        tx.delete_feed(row.id).await?;
        let names = names(&mut tx, row.selection.source.into_iter().collect()).await?;
        tx.commit().await?;
        Ok(self.show_feed(row, &names))
    }

    pub(crate) async fn feed_page(&self, key: &str, paging: &Paging) -> Result<FeedPage> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let row = db.feed_behind(key).await?.ok_or_else(|| Error::not_found("there is no such feed"))?;
        let Selection { source, tag, search } = row.selection.clone();
        let mut lacks_tag = false;
        if let Some(id) = source {
            let gone = || Error::new(StatusCode::GONE, "gone", "the source of this feed has been removed");
            let tags = db.source(id).await?.ok_or_else(gone)?.options.tags;
            lacks_tag = tag.as_ref().is_some_and(|tag| !tags.contains(tag));
        }
        drop(db);
        let (after, without_private) = (Cursor(window.start(true)), source.is_none());
        let scan = EntryScan { after, backwards: true, source, tag, without_private, ..EntryScan::default() };
        let (entries, older) = if lacks_tag {
            (Vec::new(), None)
        } else {
            let page = self.scan(scan, Filter::search(search.as_deref().unwrap_or_default()), window).await?;
            (page.items, page.more.then_some(page.next))
        };
        let sources = entries.iter().map(|entry| entry.source).chain(source).collect();
        let names = names(&mut self.store.read().await?, sources).await?;
        Ok(FeedPage { feed: self.show_feed(row, &names), entries, names, older })
    }

    fn show_feed(&self, row: FeedRow, names: &HashMap<SourceId, String>) -> Feed {
        let FeedRow { id, key, created, selection: Selection { source, tag, search } } = row;
        let name = source.map(|id| names.get(&id).cloned().unwrap_or_else(|| "a source that was removed".into()));
        let parts =
            [name, tag.as_ref().map(|tag| format!("tag {tag}")), search.as_ref().map(|words| format!("“{words}”"))];
        let title = parts.into_iter().flatten().reduce(|title, part| format!("{title}, {part}"));
        let base = self.settings().public_url.clone().or_else(|| self.folder.server());
        let base = base.map_or_else(|| format!("http://{}", self.settings().listen), String::from);
        let [atom, json] =
            ["atom", "json"].map(|format| format!("{}/feeds/{key}.{format}", base.trim_end_matches('/')));
        let title = title.unwrap_or_else(|| "All sources".into());
        Feed { id: id.to_string(), title, source, tag, search, created, key, atom, json }
    }
}

/// A source without a name goes by its host: the rest of its URL may be a secret.
async fn names(db: &mut Db, sources: Vec<SourceId>) -> Result<HashMap<SourceId, String>> {
    let named = db.sources(sources).await?.into_iter().map(|(id, source)| {
        (id, source.name.or_else(|| source.url.as_ref().map(|url| address::host(url).into())).unwrap_or_default())
    });
    Ok(named.collect())
}

/// The text without the space around it, unless that leaves nothing.
pub(super) fn filled(field: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::invalid(format!("{field}: it is blank; leave it out to take everything"))),
        text => Ok(text.to_owned()),
    }
}
