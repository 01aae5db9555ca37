//! Finding, listing and showing sources.

mod add;
mod edit;
mod opml;
mod options;

use std::collections::HashMap;

use shinchaku_records::{Page, Paging, Source, SourceQuery};
use shinchaku_shared::address;
use shinchaku_shared::ids::{SourceId, TargetId};

pub(super) use self::add::{insert, twin_of, unsaved};
pub(super) use self::options::{
    access, checked as checked_options, checked_name, checked_url, filter, host, name_from, options_digest, policy,
    read_as, with_credentials_of,
};
use super::paging::Window;
use super::{Error, Result, Updater};
use crate::store::{Db, SourceRow, Target, url_key};

impl Updater {
    /// The source that an id, a URL or a name stands for.
    pub(crate) async fn source(&self, text: &str) -> Result<Source> {
        let mut db = self.store.read().await?;
        let source = find(&mut db, text).await?;
        show_one(&mut db, source).await
    }

    /// What to call each of these sources.
    pub(crate) async fn labels(&self, ids: Vec<SourceId>) -> Result<HashMap<SourceId, String>> {
        let sources = self.store.read().await?.sources(ids).await?;
        Ok(sources.into_iter().map(|(id, source)| (id, source.label())).collect())
    }

    pub(crate) async fn sources(&self, query: &SourceQuery) -> Result<Page<Source>> {
        let window = Window::new(query.after.as_deref(), query.limit)?;
        let mut db = self.store.read().await?;
        let rows = match &query.find {
            Some(text) => vec![find(&mut db, text).await?],
            None => db.sources_after(SourceId(window.start(false)), query.tag.as_deref(), window.reach()).await?,
        };
        Ok(window.page(show(&mut db, rows).await?, |source| source.id.to_string()))
    }

    /// The sources with `part` in their name or URL.
    pub(crate) async fn sources_with(&self, part: &str, tag: Option<&str>, paging: &Paging) -> Result<Page<Source>> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let rows = db.sources_with(part, SourceId(window.start(false)), tag, window.reach()).await?;
        Ok(window.page(show(&mut db, rows).await?, |source| source.id.to_string()))
    }
}

/// The source that an id, a URL or a name stands for, in that order.
pub(super) async fn find(db: &mut Db, text: &str) -> Result<SourceRow> {
    let text = text.trim();
    if let Ok(id) = text.parse()
        && let Some(source) = db.source(id).await?
    {
        return Ok(source);
    }
    let mut found = Vec::new();
    if let Ok(url) = address::parse(text) {
        found = db.sources_at(&[url_key(&url)]).await?;
        let is_there = |source: &SourceRow| source.url.as_ref().map(url_key) == Some(url_key(&url));
        if found.iter().any(is_there) {
            found.retain(is_there);
        }
    }
    if found.is_empty() {
        found = db.sources_named(text).await?;
    }
    let shown = address::redact(text);
    if found.len() > 1 {
        let ids: Vec<String> = found.iter().map(|source| source.id.to_string()).collect();
        return Err(Error::conflict(
            "ambiguous",
            format!("{shown:?} stands for several sources; give one of the ids {}", ids.join(", ")),
        ));
    }
    found.pop().ok_or_else(|| {
        Error::not_found(format!("no source has the id, URL or name {shown:?}; `shinchaku sources` lists them"))
    })
}

pub(super) async fn show_one(db: &mut Db, source: SourceRow) -> Result<Source> {
    show(db, vec![source]).await?.pop().ok_or_else(|| Error::not_found("the source has been removed"))
}

/// Sources as the API shows them, with their secrets redacted.
async fn show(db: &mut Db, rows: Vec<SourceRow>) -> Result<Vec<Source>> {
    let targets = db.targets(rows.iter().map(|row| TargetId(row.id.0)).collect::<Vec<_>>()).await?;
    let mut polls = db.polls(targets.values().filter_map(|target| target.state.last_poll).collect()).await?;
    let shown = rows.into_iter().filter_map(|row| {
        let target = targets.get(&TargetId(row.id.0))?;
        let plan =
            row.url.as_ref().map(|_| target.state.history.clone().unwrap_or_default().plan(policy(&row, target)));
        Some(Source {
            id: row.id,
            url: row.shown_url(),
            kind: row.kind,
            paused: row.paused.is_some(),
            added: row.added,
            interval_seconds: plan.as_ref().map(|plan| plan.interval.as_secs()),
            interval_reason: plan.as_ref().map(|plan| plan.reason.to_owned()),
            next_poll: target.next_poll,
            window_seconds: plan.as_ref().and_then(|plan| plan.window).map(|window| window.as_secs()),
            warnings: plan.and_then(|plan| plan.warning).into_iter().chain(doubts(&row, target)).collect(),
            entries: target.state.entries,
            last_good_poll: target.state.last_good,
            last_poll: target.state.last_poll.and_then(|id| polls.remove(&id)).map(|row| row.poll),
            pending_poll: None,
            options: options::redacted(row.options),
            name: row.name,
        })
    });
    Ok(shown.collect())
}

/// What keeps a hub or an outside crawler from serving the source.
fn doubts(source: &SourceRow, target: &Target) -> impl Iterator<Item = String> {
    let hub = target.state.hub.as_ref().and_then(|hub| {
        Some(format!("its hub {} does not push to us: {}", address::host(&hub.url), hub.trouble.as_ref()?))
    });
    let secrets = "an outside crawler is not given its credentials or headers, and needs its own";
    hub.into_iter().chain((source.options.external && source.has_secrets()).then(|| secrets.to_owned()))
}
