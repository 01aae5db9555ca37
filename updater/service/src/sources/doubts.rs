//! What adding or editing a source means for its doubt and its audits.

use serde_json::{Map, Value};
use shinchaku_rules::model::{OpenDoubt, SourceRow, Target};
use shinchaku_shared::address;
use shinchaku_shared::message::{Doubt, DoubtReason};
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::notifications::Alarm;
use url::Url;

use crate::error::{Error, Result};
use crate::ingest::DOUBT;
use crate::options::checked_url;

pub(super) fn checked_site(text: &str) -> Result<Url> {
    Ok(address::without_credentials(&checked_url(text)?))
}

/// Gives a source that has just been stored the doubt that discovery had about it, unless it is trusted.
pub(super) async fn after_add(tx: &mut Tx, source: &SourceRow, doubt: Option<Doubt>, is_trusted: bool) -> Result<()> {
    if source.site.is_none() && doubt.is_none() && !is_trusted {
        return Ok(());
    }
    let mut target = store::targets::root(tx, source.id).await?;
    target.state.audit.stands_for_site = source.site.is_some();
    if is_trusted {
        target.state.trusted = Some(doubt.map_or(DoubtReason::WeakEvidence, |doubt| doubt.reason));
    } else if let Some(doubt) = doubt {
        let open = OpenDoubt::new(tx.next_id(), source.id, &doubt, tx.now);
        store::incidents::put(tx, vec![open.incident.clone()]).await?;
        target.state.doubt = Some(open);
    }
    Ok(store::targets::put(tx, vec![target]).await?)
}

/// The `site` and `trust` of a patch.
pub(super) struct Review {
    site: Option<Option<Url>>,
    trust: Option<bool>,
}

impl Review {
    pub(super) fn take_from(patch: &mut Map<String, Value>) -> Result<Review> {
        let site = match patch.remove("site") {
            None => None,
            Some(Value::Null) => Some(None),
            Some(Value::String(text)) => Some(Some(checked_site(&text)?)),
            Some(_) => return Err(Error::invalid("site: it is a URL, or null")),
        };
        let trust = patch.remove("trust").map(serde_json::from_value::<Option<bool>>).transpose();
        let trust = trust.map_err(|error| Error::invalid(format!("trust: {error}")))?.map(Option::unwrap_or_default);
        Ok(Review { site, trust })
    }

    /// A person who trusts a source, or names another address or list for it, has looked at it. That ends its doubt.
    pub(super) async fn apply(
        self,
        tx: &mut Tx,
        old: &SourceRow,
        new: &mut SourceRow,
        target: &mut Target,
    ) -> Result<()> {
        let state = &mut target.state;
        let is_readdressed = new.url != old.url || new.kind != old.kind;
        let is_other_list = is_readdressed || new.options.select != old.options.select;
        // A program may send the source back as it was shown.
        let site = self.site.filter(|site| is_other_list || *site != old.site());
        if is_other_list || site.is_some() {
            state.audit.reset(matches!(site, Some(Some(_))));
            state.trusted = None;
            new.site = site.unwrap_or_else(|| old.site.clone().filter(|_| new.url == old.url));
        }
        if is_readdressed {
            (state.is_readdressed, state.distrusts_lastmod, state.unread) = (true, false, None);
            state.validation = Default::default();
        }
        match self.trust {
            Some(true) => state.trusted = state.doubt.as_ref().map(|open| open.reason).or(state.trusted),
            Some(false) => state.trusted = None,
            None => {}
        }
        if let Some(open) = state.doubt.take_if(|_| is_other_list || self.trust == Some(true)) {
            let ended = open.ended(tx.now);
            store::incidents::put(tx, vec![ended]).await?;
            for notification in store::notifications::all(tx).await? {
                let alarm = Alarm { source: old.id, trouble: DOUBT.into(), notification: notification.id };
                store::notifications::clear_alarm(tx, &alarm).await?;
            }
        }
        Ok(())
    }
}
