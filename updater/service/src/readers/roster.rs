//! What the admin does about readers: listing and removing them, and sharing sources with them.

use shinchaku_records::{Page, Paging, Reader, Share, Sharing};
use shinchaku_rules::model::SourceRow;
use shinchaku_shared::message::Kind;
use shinchaku_store as store;
use shinchaku_store::Db;
use shinchaku_store::readers::shares::{self, EVERYONE};

use super::ReaderIdentity;
use super::lookups::page_by_name;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::lookup::find;
use crate::paging::Window;

/// The admin's own name as a reader.
const ADMIN: &str = "admin";

/// Listing and removing readers, and sharing sources with them.
#[derive(Clone, Copy)]
pub struct Readers<'a> {
    context: &'a Context,
}

impl<'a> Readers<'a> {
    pub fn new(context: &'a Context) -> Self {
        Readers { context }
    }

    /// In the order of their names.
    pub async fn list(self) -> Result<Vec<Reader>> {
        let mut readers = store::readers::all(&mut self.context.store.read().await?).await?;
        readers.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        Ok(readers)
    }

    /// A page's `after` and `next` are names.
    pub async fn page(self, paging: &Paging) -> Result<Page<Reader>> {
        let (mut readers, after) = (self.list().await?, paging.after.as_deref().unwrap_or_default());
        readers.retain(|reader| *reader.name > *after);
        Ok(page_by_name(Window::new(None, paging.limit)?, after, readers, |reader| &reader.name))
    }

    /// Whom the admin reads as: the reader of this name, else the only reader if there is just one, else `admin`.
    pub async fn for_admin(self, name: Option<&str>) -> Result<ReaderIdentity> {
        let name = match name {
            Some(ADMIN) => ADMIN.to_owned(),
            Some(name) => known(&mut self.context.store.read().await?, name).await?.name,
            None => match &self.list().await?[..] {
                [only] => only.name.clone(),
                _ => ADMIN.to_owned(),
            },
        };
        Ok(ReaderIdentity { name, may_subscribe: true })
    }

    /// Deletes a reader's tokens, subscriptions and marks. The sources that it added stay.
    pub async fn remove(self, name: &str) -> Result<Reader> {
        let mut tx = self.context.store.write().await?;
        let reader = known(&mut tx, name).await?;
        store::readers::delete(&mut tx, name).await?;
        tx.commit().await?;
        Ok(reader)
    }

    pub async fn sharing(self, source: &str) -> Result<Sharing> {
        let mut db = self.context.store.read().await?;
        let source = find(&mut db, source).await?;
        sharing(&mut db, &source).await
    }

    pub async fn share(self, source: &str, share: Share) -> Result<Sharing> {
        let mut tx = self.context.store.write().await?;
        let source = find(&mut tx, source).await?;
        match share.reader.as_deref() {
            None => shares::clear(&mut tx, source.id).await?,
            Some(ADMIN) => {}
            Some(name) => drop(known(&mut tx, name).await?),
        }
        shares::put(&mut tx, &[source.id], share.reader.as_deref().unwrap_or(EVERYONE), share.shared).await?;
        let shown = sharing(&mut tx, &source).await?;
        tx.commit().await?;
        Ok(shown)
    }
}

async fn known(db: &mut Db, name: &str) -> Result<Reader> {
    let found = store::readers::all(db).await?.into_iter().find(|reader| reader.name == name);
    found.ok_or_else(|| Error::not_found(format!("no reader is named {name:?}; `shinchaku reader list` shows them")))
}

async fn sharing(db: &mut Db, source: &SourceRow) -> Result<Sharing> {
    let everyone = source.kind != Kind::Push;
    let mut sharing = Sharing { source: source.id, everyone, shared_with: Vec::new(), hidden_from: Vec::new() };
    for (reader, shared) in shares::of(db, source.id).await? {
        match (reader.as_str(), shared) {
            (EVERYONE, _) => sharing.everyone = shared,
            (_, true) => sharing.shared_with.push(reader),
            (_, false) => sharing.hidden_from.push(reader),
        }
    }
    Ok(sharing)
}
