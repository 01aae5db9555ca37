//! Sources: listing, adding, changing and removing them.

mod add;
mod doubts;
mod edit;
mod show;

use std::collections::HashMap;

use shinchaku_records::{Page, Paging, Source, SourceQuery};
use shinchaku_shared::ids::SourceId;
use shinchaku_store as store;

use self::show::{show, show_one};
use crate::context::Context;
use crate::error::Result;
use crate::lookup::find;
use crate::paging::Window;

/// Listing, adding, changing and removing sources.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    context: &'a Context,
}

impl<'a> Sources<'a> {
    pub fn new(context: &'a Context) -> Self {
        Sources { context }
    }

    /// The source that an id, a URL or a name stands for.
    pub async fn get(self, text: &str) -> Result<Source> {
        let mut db = self.context.store.read().await?;
        let source = find(&mut db, text).await?;
        show_one(&mut db, source).await
    }

    /// What to call each of these sources.
    pub async fn labels(self, ids: Vec<SourceId>) -> Result<HashMap<SourceId, String>> {
        let sources = store::sources::by_ids(&mut self.context.store.read().await?, ids).await?;
        Ok(sources.into_iter().map(|(id, source)| (id, source.label())).collect())
    }

    pub async fn list(self, query: &SourceQuery) -> Result<Page<Source>> {
        let window = Window::new(query.after.as_deref(), query.limit)?;
        let mut db = self.context.store.read().await?;
        let rows = match &query.find {
            Some(text) => vec![find(&mut db, text).await?],
            None => {
                store::sources::after(&mut db, SourceId(window.start(false)), query.tag.as_deref(), window.reach())
                    .await?
            }
        };
        Ok(window.page(show(&mut db, rows).await?, |source| source.id.to_string()))
    }

    /// The sources with `part` in their name or URL.
    pub async fn containing(self, part: &str, tag: Option<&str>, paging: &Paging) -> Result<Page<Source>> {
        let (window, mut db) = (Window::of(paging)?, self.context.store.read().await?);
        let rows =
            store::sources::containing(&mut db, part, SourceId(window.start(false)), tag, window.reach()).await?;
        Ok(window.page(show(&mut db, rows).await?, |source| source.id.to_string()))
    }
}
