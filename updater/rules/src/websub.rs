//! Which WebSub hub a source should be subscribed to.

use shinchaku_shared::address;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::{Finding, Kind, Report};

use crate::model::{Hub, SourceRow, Target};

/// A source's subscription must end, begin, or move to another hub.
#[derive(Clone, Debug, PartialEq)]
pub struct Resubscription {
    pub source: SourceId,
    /// Whether it has a subscription to give up.
    pub unsubscribe: bool,
    pub subscribe: Option<Hub>,
    /// Whether the new hub is on the private host that the source may reach.
    pub allow_private: bool,
}

/// Notes the hub that a poll of the source's own URL has shown. The `Link` header goes before the document.
pub(crate) fn note_hub(source: &SourceRow, target: &mut Target, report: &Report) {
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
pub fn wanted(source: &SourceRow, target: &Target) -> Option<Hub> {
    let is_open = !source.has_secrets() && source.paused.is_none();
    target.state.hub.clone().filter(|_| is_open && matches!(source.kind, Kind::Feed | Kind::Page))
}

/// What follows from a change to a source or its target. `before` is what [`wanted`] gave until then.
pub fn resubscription(before: Option<Hub>, source: &SourceRow, target: &mut Target) -> Option<Resubscription> {
    let after = wanted(source, target);
    if after == before {
        return None;
    }
    if let Some(hub) = &mut target.state.hub {
        (hub.until, hub.trouble) = (None, None);
    }
    let is_own_host = source.url.as_ref().zip(after.as_ref()).is_some_and(|(url, hub)| url.host() == hub.url.host());
    let allow_private = source.options.allow_private && is_own_host;
    Some(Resubscription { source: source.id, unsubscribe: before.is_some(), subscribe: after, allow_private })
}
