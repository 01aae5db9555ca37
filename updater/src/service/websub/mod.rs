//! WebSub (a W3C recommendation), as a subscriber.
//!
//! A poll notes the hub that a source names, whether or not `PUBLIC_URL` is set. Where it is, `hubs` asks for the
//! subscriptions that are due, and `callback` answers the hubs.

mod callback;
mod hubs;

use std::time::Duration;

pub(crate) use callback::Intent;
use shinchaku_shared::address;
use shinchaku_shared::message::{Finding, Kind, Report};

use super::Result;
use super::tokens::random_secret;
use crate::store::{Hub, SourceRow, Subscription, Target, Tx};

/// The lease that we ask for. The hub decides.
const LEASE: Duration = Duration::from_hours(10 * 24);

/// Notes the hub that a poll of the source's own URL has shown. The `Link` header goes before the document.
pub(super) fn note_hub(source: &SourceRow, target: &mut Target, report: &Report) {
    let fetch = &report.fetch;
    let hints = match &report.finding {
        Finding::Read(reading) => Some(&reading.hints),
        Finding::NotModified | Finding::SameBody { .. } if fetch.hub.is_some() && fetch.topic.is_some() => None,
        _ => return,
    };
    let url = fetch.hub.as_ref().or_else(|| hints?.hub.as_ref());
    let own = fetch.redirected_to.as_ref().or(source.url.as_ref());
    let topic = fetch.topic.as_ref().or_else(|| hints?.topic.as_ref()).or(own);
    let named = url.zip(topic).map(|(url, topic)| (url.clone(), address::without_credentials(topic)));
    if named != target.state.hub.as_ref().map(|hub| (hub.url.clone(), hub.topic.clone())) {
        target.state.hub = named.map(|(url, topic)| Hub { url, topic, until: None, trouble: None });
    }
}

/// The hub that the source should be subscribed to. A hub is not told of a feed that is behind a login.
pub(super) fn wanted(source: &SourceRow, target: &Target) -> Option<Hub> {
    let is_open = !source.has_secrets() && source.paused.is_none();
    target.state.hub.clone().filter(|_| is_open && matches!(source.kind, Kind::Feed | Kind::Page))
}

/// Follows a change to a source or its target. `before` is what [`wanted`] gave until then.
pub(super) async fn resubscribe(
    tx: &mut Tx,
    before: Option<Hub>,
    source: &SourceRow,
    target: &mut Target,
) -> Result<()> {
    let after = wanted(source, target);
    if after == before {
        return Ok(());
    }
    if let Some(hub) = &mut target.state.hub {
        (hub.until, hub.trouble) = (None, None);
    }
    if before.is_some() {
        tx.unsubscribe(source.id).await?;
    }
    let Some(Hub { url: hub, topic, .. }) = after else { return Ok(()) };
    let subscription = Subscription {
        key: random_secret()?,
        source: source.id,
        allow_private: source.options.allow_private && source.url.as_ref().is_some_and(|url| url.host() == hub.host()),
        hub,
        topic,
        secret: random_secret()?,
        wanted: true,
        public_url: None,
        due_at: tx.now,
        attempts: 0,
    };
    Ok(tx.put_subscriptions(vec![subscription]).await?)
}

/// Changes what a source shows of its hub.
async fn update_hub(tx: &mut Tx, subscription: &Subscription, change: impl FnOnce(&mut Hub)) -> Result<()> {
    let mut target = tx.target_of(subscription.source).await?;
    let Some(hub) = target.state.hub.as_mut().filter(|_| subscription.wanted) else { return Ok(()) };
    change(hub);
    Ok(tx.put_targets(vec![target]).await?)
}
