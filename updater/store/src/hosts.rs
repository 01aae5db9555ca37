//! Hosts: when each can take its next jobs. Leasing goes by host, so that no host can hold up another.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use shinchaku_rules::model::HostUpdate;
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

/// The most urgent work that a host has, in the order in which hosts are served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Waiting jobs of the first priority, such as polls that were asked for.
    Waiting,
    /// Polls that are due by the schedule.
    Scheduled,
    /// Waiting jobs of a later priority.
    Background,
}

/// A host that can take jobs now.
#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    pub work: Work,
    pub retry_after_until: Time,
    pub pace: Duration,
}

/// When a host can next take a waiting job or, if `scheduled`, any job.
pub async fn next_wake(db: &mut Db, scheduled: bool) -> Result<Option<Time>> {
    let sql = "SELECT (SELECT min(waiting_at) FROM hosts WHERE waiting_at IS NOT NULL) AS waiting,
                  (SELECT min(due_at) FROM hosts WHERE due_at IS NOT NULL) AS due,
                  (SELECT min(background_at) FROM hosts WHERE background_at IS NOT NULL) AS background";
    let read = |row: &mut Row| {
        Ok([row.get("waiting")?, row.get::<Option<Time>>("due")?.filter(|_| scheduled), row.get("background")?])
    };
    Ok(db.all(sql, values![], read).await?.into_iter().flatten().flatten().min())
}

/// Those of these hosts that have asked us to stay away, and until when.
pub async fn under_retry_after(db: &mut Db, names: BTreeSet<String>, now: Time) -> Result<HashMap<String, Time>> {
    let sql = "SELECT name, retry_after_until FROM hosts WHERE name = ANY($1) AND retry_after_until > $2";
    let read = |row: &mut Row| Ok((row.get("name")?, row.get("retry_after_until")?));
    Ok(db.all(sql, vec![Value::list(names), now.into()], read).await?.into_iter().collect())
}

/// The hosts that have been ready the longest, in the order of their [`Work`]. The schedule counts if `scheduled`.
pub async fn ready(db: &mut Db, now: Time, scheduled: bool, limit: usize) -> Result<Vec<Host>> {
    let (mut hosts, mut names) = (Vec::new(), BTreeSet::new());
    for (work, rest) in [
        (Work::Waiting, "waiting_at <= $1 ORDER BY waiting_at"),
        (Work::Scheduled, "due_at <= $1 AND waiting_at IS NULL ORDER BY due_at"),
        (Work::Background, "background_at <= $1 AND waiting_at IS NULL ORDER BY background_at"),
    ] {
        if hosts.len() < limit && (work != Work::Scheduled || scheduled) {
            let sql = format!("SELECT name, retry_after_until, pace_ms FROM hosts WHERE {rest} LIMIT $2");
            let read = |row: &mut Row| {
                Ok(Host {
                    name: row.get("name")?,
                    work,
                    retry_after_until: row.get("retry_after_until")?,
                    pace: row.get("pace_ms")?,
                })
            };
            let ready = db.all(&sql, values![now, limit - hosts.len()], read).await?;
            hosts.extend(ready.into_iter().filter(|host| names.insert(host.name.clone())));
        }
    }
    Ok(hosts)
}

/// Makes rows for the hosts that have none.
pub async fn add(tx: &mut Tx, names: &BTreeSet<String>) -> Result<()> {
    let rows = names.iter().filter(|name| !name.is_empty()).map(|name| values![name.as_str()]);
    tx.insert("hosts", "name", "ON CONFLICT DO NOTHING", rows.collect()).await
}

pub async fn update(tx: &mut Tx, updates: Vec<(String, HostUpdate)>) -> Result<()> {
    let row = |(name, update): (String, HostUpdate)| {
        values![
            name,
            update.retry_after_until,
            update.deferred_until,
            update.throttled_until,
            update.pace.unwrap_or_default()
        ]
    };
    let (paced, others): (Vec<_>, Vec<_>) = updates.into_iter().partition(|(_, update)| update.pace.is_some());
    for (updates, pace) in [(paced, "excluded"), (others, "hosts")] {
        let conflict = format!(
            "ON CONFLICT (name) DO UPDATE SET
             retry_after_until = GREATEST(hosts.retry_after_until, excluded.retry_after_until),
             deferred_until = GREATEST(hosts.deferred_until, excluded.deferred_until),
             throttled_until = GREATEST(hosts.throttled_until, excluded.throttled_until), pace_ms = {pace}.pace_ms"
        );
        let columns = "name, retry_after_until, deferred_until, throttled_until, pace_ms";
        tx.insert("hosts", columns, &conflict, updates.into_iter().map(row).collect()).await?;
    }
    Ok(())
}

/// Works out when these hosts can next take jobs. It follows every change to their jobs or targets.
///
/// A host takes one batch at a time: the next is leased when the last has ended, or should long have ended.
pub async fn wake(tx: &mut Tx, names: BTreeSet<String>) -> Result<()> {
    let busy = "coalesce((SELECT max(busy_until) FROM jobs WHERE host = hosts.name), 0), hosts.deferred_until";
    let sql = format!(
        "UPDATE hosts SET
         waiting_at = (SELECT GREATEST($2, {busy}) FROM jobs
                       WHERE host = hosts.name AND busy_until = 0 AND priority = 0
                       ORDER BY host, busy_until, priority, id LIMIT 1),
         background_at = (SELECT GREATEST($2, hosts.retry_after_until, hosts.throttled_until, {busy}) FROM jobs
                          WHERE host = hosts.name AND busy_until = 0 AND priority > 0
                          ORDER BY host, busy_until, priority, id LIMIT 1),
         due_at = (SELECT GREATEST(t.due_at, hosts.retry_after_until, hosts.throttled_until, {busy}) FROM targets t
                   WHERE t.host = hosts.name AND t.due_at IS NOT NULL ORDER BY t.host, t.due_at LIMIT 1)
         WHERE name = ANY($1)"
    );
    let now = tx.now;
    if names.is_empty() { Ok(()) } else { tx.run(&sql, vec![Value::list(names), now.into()]).await }
}
