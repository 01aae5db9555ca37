//! One entry by its cursor, and the tags. A reader gets only what is shared with it.

use shinchaku_records::{Entry, Page, Paging, Tag};
use shinchaku_store as store;

use super::{ReaderIdentity, Reading};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::paging::Window;
use crate::tokens::Caller;

/// Looking up an entry or the tags for a caller.
pub struct Lookups<'a> {
    context: &'a Context,
    reader: Option<ReaderIdentity>,
}

impl<'a> Lookups<'a> {
    pub fn new(context: &'a Context, caller: Caller) -> Self {
        let reader = if let Caller::Holder(token) = caller { ReaderIdentity::of(token) } else { None };
        Lookups { context, reader }
    }

    pub async fn entry(self, cursor: &str) -> Result<Entry> {
        let unknown = || Error::not_found(format!("no entry has the cursor {cursor:?}; retention may have deleted it"));
        let cursor = cursor.parse().map_err(|_| unknown())?;
        let found = match &self.reader {
            Some(reader) => Reading::new(self.context, reader).by_cursors(&[cursor]).await?.pop().map(|one| one.entry),
            None => store::entries::by_cursors(&mut self.context.store.read().await?, vec![cursor]).await?.pop(),
        };
        found.ok_or_else(unknown)
    }

    /// A page's `after` and `next` are names.
    pub async fn tags(self, paging: &Paging) -> Result<Page<Tag>> {
        let (window, after) = (Window::new(None, paging.limit)?, paging.after.as_deref().unwrap_or_default());
        let tags = match &self.reader {
            Some(reader) => {
                let folders = Reading::new(self.context, reader).folders().await?;
                folders.into_iter().filter(|folder| *folder.name > *after).collect()
            }
            None => store::tags::after(&mut self.context.store.read().await?, after, window.reach()).await?,
        };
        Ok(page_by_name(window, after, tags, |tag| &tag.name))
    }
}

/// A page of a list that is ordered by name.
pub(super) fn page_by_name<T>(window: Window, after: &str, items: Vec<T>, name: fn(&T) -> &String) -> Page<T> {
    let page = window.page(items, |item| name(item).clone());
    if page.items.is_empty() { Page { next: after.to_owned(), ..page } } else { page }
}
