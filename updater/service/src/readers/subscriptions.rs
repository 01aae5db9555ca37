//! Listing and changing a reader's subscriptions.

use std::collections::{BTreeMap, HashMap};

use shinchaku_records::{Page, Paging, Subscription, SubscriptionChange, SubscriptionStatus, Tag};
use shinchaku_rules::model::SourceRow;
use shinchaku_rules::why::Period;
use shinchaku_shared::address;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::{DAY, Time};
use shinchaku_store as store;
use shinchaku_store::readers::streams;
use shinchaku_store::readers::subscriptions::{self, Preferences};
use shinchaku_store::{Db, Tx};
use url::Url;

use super::Reading;
use crate::error::{Error, Result};
use crate::options::checked_name;
use crate::paging::Window;
use crate::why::states;

const HIGHEST_RATING: u32 = 5;
const MOST_FOLDERS: usize = 100;
/// Endings of the names under which sites take a secret in a query.
const SECRET_NAMES: [&str; 7] = ["auth", "key", "password", "secret", "sig", "signature", "token"];

impl Reading<'_> {
    /// Of these sources, or of all, those that the reader sees, the ones it has unsubscribed from too.
    pub async fn subscriptions(self, sources: Option<&[SourceId]>) -> Result<Vec<Subscription>> {
        let found = self.load(&mut self.context.store.read().await?, sources).await?;
        Ok(found.iter().map(|(source, preferences)| show(source, preferences)).collect())
    }

    /// A page of [`Reading::subscriptions`], each with its unread count and its trouble.
    pub async fn status_page(self, paging: &Paging) -> Result<Page<SubscriptionStatus>> {
        let (window, name) = (Window::of(paging)?, &self.reader.name);
        let after = SourceId(window.start(false));
        let ids = subscriptions::ids_after(&mut self.context.store.read().await?, name, after, window.reach()).await?;
        let statuses = self.statuses(self.subscriptions(Some(&ids)).await?).await?;
        Ok(window.page(statuses, |status| status.subscription.source.to_string()))
    }

    pub async fn statuses(self, all: Vec<Subscription>) -> Result<Vec<SubscriptionStatus>> {
        let ids: Vec<SourceId> = all.iter().filter(|one| one.subscribed).map(|one| one.source).collect();
        let (mut db, now) = (self.context.store.read().await?, Time::now());
        let counts = streams::unread(&mut db, &self.reader.name, &ids).await?;
        let states = states(&mut db, Some(&ids), Period { from: now - DAY, to: now }).await?.into_iter();
        let mut troubles: HashMap<_, _> =
            states.filter(|judged| !judged.state.is_observed()).map(|judged| (judged.source, judged)).collect();
        let status = |subscription: Subscription| {
            let (unread, newest) = counts.get(&subscription.source).copied().unwrap_or_default();
            let (trouble, message) =
                troubles.remove(&subscription.source).map(|judged| (judged.state, redacted(&judged.message))).unzip();
            SubscriptionStatus { subscription, unread, newest, trouble, message }
        };
        Ok(all.into_iter().map(status).collect())
    }

    /// The reader's folders, in the order of their names.
    pub async fn folders(self) -> Result<Vec<Tag>> {
        let mut folders = BTreeMap::new();
        for subscription in self.subscriptions(None).await?.into_iter().filter(|one| one.subscribed) {
            subscription.folders.into_iter().for_each(|name| *folders.entry(name).or_default() += 1);
        }
        Ok(folders.into_iter().map(|(name, sources)| Tag { name, sources }).collect())
    }

    pub async fn change(self, source: SourceId, change: SubscriptionChange) -> Result<Subscription> {
        let mut tx = self.context.store.write().await?;
        let changed = self.change_within(&mut tx, vec![(source, change)]).await?.pop();
        tx.commit().await?;
        changed.ok_or_else(|| unknown(source))
    }

    /// Renames a folder, or without `to` takes it away. Its subscriptions stay.
    pub async fn rename_folder(self, from: &str, to: Option<&str>) -> Result<()> {
        let mut tx = self.context.store.write().await?;
        let mut changes = Vec::new();
        for (source, preferences) in self.load(&mut tx, None).await? {
            let old = show(&source, &preferences).folders;
            if old.iter().any(|name| name == from) {
                let new = old.into_iter().filter_map(|name| if name == from { to.map(Into::into) } else { Some(name) });
                changes.push((source.id, SubscriptionChange { folders: Some(new.collect()), ..Default::default() }));
            }
        }
        self.change_within(&mut tx, changes).await?;
        Ok(tx.commit().await?)
    }

    /// Passes over the sources that the reader does not see.
    pub(super) async fn change_within(
        self,
        tx: &mut Tx,
        changes: Vec<(SourceId, SubscriptionChange)>,
    ) -> Result<Vec<Subscription>> {
        let mut changes: HashMap<_, _> = changes.into_iter().collect();
        let (mut shown, mut rows) = (Vec::new(), Vec::new());
        let ids: Vec<SourceId> = changes.keys().copied().collect();
        for (source, old) in self.load(tx, Some(&ids)).await? {
            let new = changed(old, changes.remove(&source.id).unwrap_or_default())?;
            shown.push(show(&source, &new));
            rows.push((source.id, new));
        }
        subscriptions::put(tx, &self.reader.name, rows).await?;
        Ok(shown)
    }

    async fn load(self, db: &mut Db, sources: Option<&[SourceId]>) -> Result<Vec<(SourceRow, Preferences)>> {
        let shared = subscriptions::shared_with(db, &self.reader.name, sources).await?;
        let mut rows = store::sources::by_ids(db, shared.iter().map(|(id, _)| *id).collect::<Vec<_>>()).await?;
        Ok(shared.into_iter().filter_map(|(id, preferences)| Some((rows.remove(&id)?, preferences))).collect())
    }
}

/// The same whether there is no such source or it is not shared.
pub(super) fn unknown(source: SourceId) -> Error {
    Error::not_found(format!("this reader has no source {source}"))
}

/// Nothing of the source's options is shown but its tags.
fn show(source: &SourceRow, own: &Preferences) -> Subscription {
    let url = source.url.as_ref().map(without_secrets);
    let title = own.title.clone().or_else(|| source.name.clone()).or_else(|| url.clone().map(String::from));
    Subscription {
        source: source.id,
        title: title.unwrap_or_default(),
        site: url.as_ref().and_then(|url| url.join("/").ok()).map(String::from),
        url: url.map(String::from),
        folders: own.folders.clone().unwrap_or_else(|| source.options.tags.clone()),
        rating: own.rating,
        subscribed: !own.unsubscribed,
    }
}

/// A message of `why` without the queries of the addresses in it. The publisher may have put a key into a redirect.
fn redacted(message: &str) -> String {
    let without_query = |word: &str| match word.split_once('?') {
        Some((start, _)) if start.contains('/') => format!("{}?***", address::redact(start)),
        _ => word.to_owned(),
    };
    message.split(' ').map(without_query).collect::<Vec<_>>().join(" ")
}

/// The address without credentials, and without the values in its query that go by the names of secrets.
fn without_secrets(url: &Url) -> Url {
    let mut url = address::without_credentials(url);
    let shown = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if SECRET_NAMES.iter().any(|part| name.to_ascii_lowercase().ends_with(part)) => {
            format!("{name}=***")
        }
        _ => pair.to_owned(),
    };
    let query = url.query().map(|query| query.split('&').map(shown).collect::<Vec<_>>().join("&"));
    url.set_query(query.as_deref());
    url
}

fn changed(mut own: Preferences, change: SubscriptionChange) -> Result<Preferences> {
    own.unsubscribed = change.subscribed.map_or(own.unsubscribed, |subscribed| !subscribed);
    own.rating = change.rating.unwrap_or(own.rating);
    if own.rating > HIGHEST_RATING {
        return Err(Error::invalid(format!("rating: it goes from 0 to {HIGHEST_RATING}")));
    }
    if let Some(title) = change.title {
        own.title = checked_name("title", &title)?;
    }
    if let Some(given) = change.folders {
        if given.len() > MOST_FOLDERS {
            return Err(Error::invalid(format!("folders: a subscription may be in {MOST_FOLDERS}")));
        }
        let folders = own.folders.insert(Vec::new());
        for name in given {
            let name = checked_name("folders", &name)?.filter(|name| !folders.contains(name));
            folders.extend(name);
        }
    }
    Ok(own)
}
