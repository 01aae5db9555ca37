//! Adding a source.

use std::collections::BTreeSet;

use shinchaku_records::{NewSource, Options, Source};
use shinchaku_shared::ids::{SourceId, TargetId};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;
use url::Url;

use super::options::{checked, checked_kind, checked_name, checked_url, host};
use super::show_one;
use crate::service::{Error, Result, Updater, polls};
use crate::store::{Db, SourceRow, Target, Tx, url_key};

impl Updater {
    /// Finds the best way to watch a URL, and adds it. Also returns whether it is new: adding is safe to repeat.
    pub(crate) async fn add_source(&self, new: NewSource) -> Result<(Source, bool)> {
        let kind = checked_kind(new.kind.as_deref())?;
        let (mut source, selected) = (draft(&new, kind)?, new.options.select.is_some());
        let mut twin = twin_of(&mut self.store.read().await?, &source).await?;
        // A URL is taken at its word when its kind is given, unless it is a bare site that is to have a sitemap.
        let is_bare = source.url.as_ref().is_some_and(|url| url.path() == "/" && url.query().is_none());
        let is_open = (kind.is_none() && !selected) || (kind == Some(Kind::Sitemap) && is_bare);
        if twin.is_none() && is_open && !new.no_fetch && !new.options.external {
            self.find_way(&mut source, kind).await?;
        }
        let mut tx = self.store.write().await?;
        twin = twin_of(&mut tx, &source).await?;
        if let Some(twin) = twin {
            let differs = contradicts(&source, &twin, kind);
            let shown = show_one(&mut tx, twin).await?;
            tx.commit().await?;
            if differs {
                let (label, id) = (shown.label(), shown.id);
                let advice = format!("change them with `shinchaku edit {id}`");
                return Err(Error::conflict(
                    "exists",
                    format!("{label} is watched already, with other options; {advice}"),
                ));
            }
            return Ok((shown, false));
        }
        insert(&mut tx, std::slice::from_mut(&mut source)).await?;
        let polled = Some((source.id, host(&source))).filter(|(_, host)| !new.no_fetch && !host.is_empty());
        let pending_poll = polls::ask(&mut tx, polled.into_iter().collect()).await?.pop();
        let shown = show_one(&mut tx, source).await?;
        tx.commit().await?;
        Ok((Source { pending_poll, ..shown }, true))
    }
}

/// The source as it is asked for, checked, with the kind that it has if nothing is fetched.
fn draft(new: &NewSource, kind: Option<Kind>) -> Result<SourceRow> {
    let name = checked_name("name", new.name.as_deref().unwrap_or_default())?;
    let url = match (kind, &new.url, &name) {
        (Some(Kind::Push), None, Some(_)) => None,
        (Some(Kind::Push), ..) => return Err(Error::invalid("a push source has a `name`, and no `url`")),
        (_, Some(url), _) => Some(checked_url(url)?),
        (_, None, _) => return Err(Error::invalid("url: it is missing; only a push source has none")),
    };
    let kind = kind.unwrap_or_else(|| guess_kind(url.as_ref(), &new.options));
    Ok(unsaved(url, kind, name, checked(new.options.clone(), kind)?))
}

fn guess_kind(url: Option<&Url>, options: &Options) -> Kind {
    let file = url.and_then(|url| url.path_segments()?.next_back()).unwrap_or_default().to_ascii_lowercase();
    if [&options.select, &options.select_link, &options.select_title, &options.select_date]
        .iter()
        .any(|text| text.is_some())
    {
        Kind::Page
    } else if file.contains("sitemap") {
        Kind::Sitemap
    } else {
        Kind::Feed
    }
}

pub(in crate::service) fn unsaved(url: Option<Url>, kind: Kind, name: Option<String>, options: Options) -> SourceRow {
    SourceRow { id: SourceId(0), url, former_key: None, kind, name, added: Time(0), paused: None, options }
}

/// Whether two sources at one URL are the same. One page may have several lists.
pub(super) fn is_twin(one: &SourceRow, other: &SourceRow) -> bool {
    one.options.select.as_ref().zip(other.options.select.as_ref()).is_none_or(|(one, other)| one == other)
}

/// Another source that watches the same thing.
pub(in crate::service) async fn twin_of(db: &mut Db, source: &SourceRow) -> Result<Option<SourceRow>> {
    let others = match &source.url {
        Some(url) => db.sources_at(&[url_key(url)]).await?,
        None => db.sources_named(source.name.as_deref().unwrap_or_default()).await?,
    };
    let is_alike = |other: &SourceRow| other.url.is_some() == source.url.is_some() && is_twin(source, other);
    Ok(others.into_iter().find(|other| other.id != source.id && is_alike(other)))
}

/// Whether anything was asked for that the stored source does not have, and that would so be lost.
fn contradicts(asked: &SourceRow, stored: &SourceRow, kind: Option<Kind>) -> bool {
    let [plain, asked_options, stored_options] =
        [&Options::default(), &asked.options, &stored.options].map(|options| serde_json::json!(options));
    let mut fields = asked_options.as_object().into_iter().flatten();
    let has_credentials = asked.url.as_ref().is_some_and(|url| !url.username().is_empty() || url.password().is_some());
    fields.any(|(name, value)| name != "allow_private" && *value != plain[name] && *value != stored_options[name])
        || kind.is_some_and(|kind| kind != stored.kind)
        || (asked.name.is_some() && asked.name != stored.name)
        || (has_credentials && asked.url != stored.url)
}

/// Gives new sources their ids and stores them. They are due at once.
pub(in crate::service) async fn insert(tx: &mut Tx, sources: &mut [SourceRow]) -> Result<()> {
    let mut targets = Vec::with_capacity(sources.len());
    for source in &mut *sources {
        (source.id, source.added) = (tx.next_source(), tx.now);
        let mut target =
            Target { id: TargetId(source.id.0), source: source.id, host: host(source), ..Target::default() };
        target.reschedule(source.url.as_ref().map(|_| tx.now));
        targets.push(target);
    }
    let hosts: BTreeSet<String> = targets.iter().map(|target| target.host.clone()).collect();
    tx.counters.sources += sources.len() as u64;
    tx.put_sources(sources).await?;
    tx.put_targets(targets).await?;
    tx.add_hosts(&hosts).await?;
    Ok(tx.wake_hosts(hosts).await?)
}
