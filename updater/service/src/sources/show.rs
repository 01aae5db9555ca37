//! A source as the API shows it.

use shinchaku_records::Source;
use shinchaku_rules::model::{OpenDoubt, SourceRow, Target};
use shinchaku_shared::address;
use shinchaku_shared::ids::TargetId;
use shinchaku_shared::time::Time;
use shinchaku_store as store;
use shinchaku_store::Db;

use crate::error::{Error, Result};
use crate::options;

pub(super) async fn show_one(db: &mut Db, source: SourceRow) -> Result<Source> {
    show(db, vec![source]).await?.pop().ok_or_else(|| Error::not_found("the source has been removed"))
}

/// Sources as the API shows them, with their secrets redacted.
pub(super) async fn show(db: &mut Db, rows: Vec<SourceRow>) -> Result<Vec<Source>> {
    let targets = store::targets::by_ids(db, rows.iter().map(|row| TargetId(row.id.0)).collect::<Vec<_>>()).await?;
    let mut polls =
        store::polls::by_ids(db, targets.values().filter_map(|target| target.state.last_poll).collect()).await?;
    let pushed = rows.iter().filter(|row| row.url.is_none()).map(|row| row.id).collect();
    let mut mail_addresses = store::mailboxes::addresses(db, pushed).await?;
    let shown = rows.into_iter().filter_map(|row| {
        let target = targets.get(&TargetId(row.id.0))?;
        let plan = row
            .url
            .as_ref()
            .map(|_| target.state.history.clone().unwrap_or_default().plan(row.policy(target, Time::now())));
        Some(Source {
            id: row.id,
            url: row.shown_url(),
            kind: row.kind,
            mail_address: mail_addresses.remove(&row.id),
            site: row.site().map(String::from),
            doubt: target.state.doubt.as_ref().map(OpenDoubt::shown),
            last_audit: target.state.audit.last.clone(),
            choice: None,
            paused: row.paused.is_some(),
            added: row.added,
            interval_seconds: plan.as_ref().map(|plan| plan.interval.as_secs()),
            interval_reason: plan.as_ref().map(|plan| plan.reason.to_owned()),
            next_poll: target.next_poll,
            window_seconds: plan.as_ref().and_then(|plan| plan.window).map(|window| window.as_secs()),
            warnings: plan.and_then(|plan| plan.warning).into_iter().chain(obstacles(&row, target)).collect(),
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
fn obstacles(source: &SourceRow, target: &Target) -> impl Iterator<Item = String> {
    let hub = target.state.hub.as_ref().and_then(|hub| {
        Some(format!("its hub {} does not push to us: {}", address::host(&hub.url), hub.trouble.as_ref()?))
    });
    let secrets = "an outside crawler is not given its credentials or headers, and needs its own";
    hub.into_iter().chain((source.options.external && source.has_secrets()).then(|| secrets.to_owned()))
}
