//! Changing, pausing and removing a source.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};
use shinchaku_records::{Options, Source, State};
use shinchaku_rules::why::Incident;
use shinchaku_shared::ids::TargetId;
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

use super::add::twin_of;
use super::options::{checked, checked_kind, checked_name, checked_url, host, restore_credentials, restore_headers};
use super::{filter, find, options_digest, policy, show_one};
use crate::service::entries::passes;
use crate::service::{Error, Result, Updater, crawlers, websub};
use crate::store::{EntryScan, SourceRow, Target, Tx};

/// Fields of a source as shown that cannot be set, and are passed over so that a program can send one back.
const SHOWN_ONLY: [&str; 10] = [
    "added",
    "entries",
    "id",
    "interval_reason",
    "interval_seconds",
    "last_good_poll",
    "last_poll",
    "next_poll",
    "warnings",
    "window_seconds",
];

impl Updater {
    /// Applies a JSON merge patch to a source.
    pub(crate) async fn edit_source(&self, text: &str, patch: Map<String, Value>) -> Result<Source> {
        let mut tx = self.store.write().await?;
        let old = find(&mut tx, text).await?;
        let new = patched(&old, patch, tx.now)?;
        let is_elsewhere = new.url != old.url || new.options.select != old.options.select || new.kind == Kind::Push;
        if is_elsewhere && let Some(twin) = twin_of(&mut tx, &new).await? {
            return Err(Error::conflict("exists", format!("source {} watches that already", twin.id)));
        }
        let mut target = tx.target_of(old.id).await?;
        let mut hosts = BTreeSet::from([target.host.clone(), host(&new)]);
        let hub = websub::wanted(&old, &target);
        target.state.hub.take_if(|_| new.url != old.url);
        websub::resubscribe(&mut tx, hub, &new, &mut target).await?;
        if let (Some(since), None) = (old.paused, new.paused) {
            record_pause(&mut tx, &old, since).await?;
        }
        target.reschedule(next_poll(&old, &new, &target, tx.now));
        target.host = host(&new);
        if (&new.options.include, &new.options.exclude) != (&old.options.include, &old.options.exclude) {
            refilter(&mut tx, &new).await?;
        }
        if new.url != old.url || new.kind != old.kind || new.options.external != old.options.external {
            // They belong to the old address. Those that the new one lists are found again.
            let children: Vec<TargetId> = tx.children(old.id).await?.iter().map(|child| child.id).collect();
            tx.delete_children(children).await?;
            hosts.extend(crawlers::hand_over(&mut tx, &new, &target).await?);
            // Only a reading lists them, so the next poll must not end in a 304.
            target.state.stamp = None;
        }
        // A sitemap lists a site's whole past, which is no news.
        target.state.primed &= new.kind != Kind::Sitemap || old.kind == Kind::Sitemap;
        tx.untag(&old).await?;
        tx.put_sources(std::slice::from_ref(&new)).await?;
        tx.put_targets(vec![target]).await?;
        tx.add_hosts(&hosts).await?;
        tx.wake_hosts(hosts).await?;
        let shown = show_one(&mut tx, new).await?;
        tx.commit().await?;
        Ok(shown)
    }

    /// Deletes a source and its entries, and returns it as it was.
    pub(crate) async fn remove_source(&self, text: &str) -> Result<Source> {
        let mut tx = self.store.write().await?;
        let source = find(&mut tx, text).await?;
        let shown = show_one(&mut tx, source.clone()).await?;
        let children = tx.children(source.id).await?;
        tx.delete_source(&source).await?;
        tx.wake_hosts(children.into_iter().map(|child| child.host).chain([host(&source)]).collect()).await?;
        tx.commit().await?;
        Ok(shown)
    }
}

fn patched(old: &SourceRow, patch: Map<String, Value>, now: Time) -> Result<SourceRow> {
    fn field<T: for<'de> Deserialize<'de>>(name: &str, value: Value) -> Result<T> {
        serde_json::from_value(value).map_err(|error| Error::invalid(format!("{name}: {error}")))
    }
    let mut new = old.clone();
    let (mut options, plain) = (serde_json::json!(old.options), serde_json::json!(Options::default()));
    let keeps = |name: &str| !patch.contains_key(name);
    let (keeps_selectors, keeps_private) = (keeps("select"), keeps("allow_private"));
    let (keeps_kind, keeps_headers, keeps_excuse) = (keeps("kind"), keeps("headers"), keeps("ignore_robots"));
    for (name, value) in patch {
        match name.as_str() {
            "url" if value == serde_json::json!(old.shown_url()) => {}
            "url" => {
                let url = restore_credentials(checked_url(&field::<String>(&name, value)?)?, old.url.as_ref());
                (new.url, new.former_key) = (Some(url), None);
            }
            "kind" => new.kind = checked_kind(field::<Option<String>>(&name, value)?.as_deref())?.unwrap_or(old.kind),
            "name" => new.name = checked_name("name", &field::<Option<String>>(&name, value)?.unwrap_or_default())?,
            "paused" => new.paused = field::<bool>(&name, value)?.then(|| old.paused.unwrap_or(now)),
            _ if SHOWN_ONLY.contains(&name.as_str()) => {}
            _ if plain.get(&name).is_none() => return Err(Error::invalid(format!("a source has no field {name:?}"))),
            _ => {
                options[&name] = if value.is_null() { plain[&name].clone() } else { value };
                new.options = field(&name, options.clone())?;
            }
        }
    }
    if (new.kind == Kind::Push) != (old.kind == Kind::Push) || new.url.is_some() != old.url.is_some() {
        return Err(Error::invalid("a push source cannot become a polled one, nor the other way round; add another"));
    }
    if new.kind == Kind::Push && new.name.is_none() {
        return Err(Error::invalid("name: a push source needs one"));
    }
    let Options { select, select_link, select_title, select_date, allow_private, headers, ignore_robots, .. } =
        &mut new.options;
    if keeps_kind && !keeps_selectors && select.as_ref().is_some_and(|text| !text.is_empty()) && old.kind != Kind::Push
    {
        new.kind = Kind::Page;
    } else if old.kind == Kind::Page && new.kind != Kind::Page && (keeps_selectors || select.is_none()) {
        (*select, *select_link, *select_title, *select_date) = (None, None, None, None);
    }
    // The permission was for the old host alone.
    *allow_private &= !keeps_private || new.url.as_ref().map(url::Url::host) == old.url.as_ref().map(url::Url::host);
    restore_headers(headers, &old.options.headers);
    if new.url.as_ref().zip(old.url.as_ref()).is_some_and(|(new, old)| is_another_site(old, new)) {
        // They were meant for the old site, unless they are given again.
        headers.retain(|_| !keeps_headers);
        ignore_robots.take_if(|_| keeps_excuse);
    }
    new.options = checked(new.options, new.kind)?;
    Ok(new)
}

/// Whether the origin differs in more than a step up to HTTPS.
fn is_another_site(old: &url::Url, new: &url::Url) -> bool {
    (old.host(), old.port()) != (new.host(), new.port()) || (old.scheme() == "https" && new.scheme() != "https")
}

fn next_poll(old: &SourceRow, new: &SourceRow, target: &Target, now: Time) -> Option<Time> {
    if new.paused.is_some() || new.kind == Kind::Push {
        return None;
    }
    // One that is resumed is overdue for as long as it would be without the pause, so that `why` does not vouch for it.
    let resumed = target.state.last_good.zip(target.interval).map_or(now, |(read, interval)| now.min(read + interval));
    let planned = target.next_poll.unwrap_or(resumed);
    Some(match (&target.state.history, target.state.last_poll) {
        _ if options_digest(new) != options_digest(old) => planned.min(now),
        (Some(history), Some(_)) if new.options.every != old.options.every && planned > now => {
            history.plan(policy(new, target)).next(target.state.last_good.unwrap_or(now), fastrand::f64()).max(now)
        }
        _ => planned,
    })
}

async fn record_pause(tx: &mut Tx, source: &SourceRow, since: Time) -> Result<()> {
    let message = format!("paused from {} to {}", since.plain(), tx.now.plain());
    let incident = Incident::closed(tx.next_id(), source.id, State::NotPolled, since, tx.now, message);
    Ok(tx.put_incidents(source.url.iter().map(|_| incident.clone()).collect()).await?)
}

/// Applies the source's filter to what is stored.
async fn refilter(tx: &mut Tx, source: &SourceRow) -> Result<()> {
    let filter = filter(source);
    let mut scan = EntryScan { source: Some(source.id), with_filtered: true, ..EntryScan::default() };
    loop {
        let entries = tx.scan_entries(&scan, 1000).await?;
        let Some(last) = entries.last() else { return Ok(()) };
        scan.after = last.cursor;
        let changed = entries
            .iter()
            .filter(|entry| passes(&filter, &entry.title, &entry.summary, &entry.content) != entry.matched);
        let (hidden, shown): (Vec<_>, Vec<_>) = changed.partition(|entry| entry.matched);
        for (entries, matched) in [(hidden, false), (shown, true)] {
            tx.set_matched(entries.iter().map(|entry| entry.cursor).collect(), matched).await?;
        }
    }
}
