//! Hosts: when each can take its next jobs. Leasing goes by host, so that no host can hold up another.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use shinchaku_shared::time::Time;

use super::sql::{Row, Value, values};
use super::{Db, Result, Tx};

/// A host that can take jobs now.
#[derive(Clone, Debug)]
pub(crate) struct Host {
    pub name: String,
    /// Whether jobs wait for it. They go before those of the schedule.
    pub has_waiting: bool,
    pub paused_until: Time,
    pub pace: Duration,
}

/// What reports have shown of a host. No time is ever moved back.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostNews {
    pub paused_until: Time,
    pub rest_until: Time,
    pub slowed_until: Time,
    pub pace: Option<Duration>,
}

impl Db {
    /// When a host can next take a waiting job or, if `scheduled`, any job.
    pub(crate) async fn next_wake(&mut self, scheduled: bool) -> Result<Option<Time>> {
        let sql = "SELECT (SELECT min(waiting_at) FROM hosts WHERE waiting_at IS NOT NULL),
                          (SELECT min(due_at) FROM hosts WHERE due_at IS NOT NULL)";
        let read = |row: &mut Row| Ok([row.take()?, row.take::<Option<Time>>()?.filter(|_| scheduled)]);
        Ok(self.all(sql, values![], read).await?.into_iter().flatten().flatten().min())
    }

    /// Those of these hosts that have asked us to stay away, and until when.
    pub(crate) async fn paused_hosts(&mut self, names: BTreeSet<String>, now: Time) -> Result<HashMap<String, Time>> {
        let sql = "SELECT name, paused_until FROM hosts WHERE name = ANY($1) AND paused_until > $2";
        let paused = self.all(sql, vec![Value::list(names), now.into()], |row| Ok((row.take()?, row.take()?))).await?;
        Ok(paused.into_iter().collect())
    }

    /// The hosts that have been ready the longest, those with waiting jobs first.
    pub(crate) async fn ready_hosts(&mut self, now: Time, scheduled: bool, limit: usize) -> Result<Vec<Host>> {
        let mut hosts = Vec::new();
        for (has_waiting, rest) in [
            (true, "waiting_at <= $1 ORDER BY waiting_at"),
            (false, "due_at <= $1 AND waiting_at IS NULL ORDER BY due_at"),
        ] {
            if hosts.len() < limit && (has_waiting || scheduled) {
                let sql = format!("SELECT name, paused_until, pace_ms FROM hosts WHERE {rest} LIMIT $2");
                let read = |row: &mut Row| {
                    Ok(Host { name: row.take()?, has_waiting, paused_until: row.take()?, pace: row.take()? })
                };
                hosts.extend(self.all(&sql, values![now, limit - hosts.len()], read).await?);
            }
        }
        Ok(hosts)
    }
}

impl Tx {
    /// Makes rows for the hosts that have none.
    pub(crate) async fn add_hosts(&mut self, names: &BTreeSet<String>) -> Result<()> {
        let rows = names.iter().filter(|name| !name.is_empty()).map(|name| values![name.as_str()]);
        self.insert("hosts", "name", "ON CONFLICT DO NOTHING", rows.collect()).await
    }

    pub(crate) async fn learn_of_hosts(&mut self, news: Vec<(String, HostNews)>) -> Result<()> {
        let row = |(name, news): (String, HostNews)| {
            values![name, news.paused_until, news.rest_until, news.slowed_until, news.pace.unwrap_or_default()]
        };
        let (paced, others): (Vec<_>, Vec<_>) = news.into_iter().partition(|(_, news)| news.pace.is_some());
        for (news, pace) in [(paced, "excluded"), (others, "hosts")] {
            let conflict = format!(
                "ON CONFLICT (name) DO UPDATE SET paused_until = GREATEST(hosts.paused_until, excluded.paused_until),
                 rest_until = GREATEST(hosts.rest_until, excluded.rest_until),
                 slowed_until = GREATEST(hosts.slowed_until, excluded.slowed_until), pace_ms = {pace}.pace_ms"
            );
            let columns = "name, paused_until, rest_until, slowed_until, pace_ms";
            self.insert("hosts", columns, &conflict, news.into_iter().map(row).collect()).await?;
        }
        Ok(())
    }

    /// Works out when these hosts can next take jobs. It follows every change to their jobs or targets.
    ///
    /// A host takes one batch at a time: the next is leased when the last has ended, or should long have ended.
    pub(crate) async fn wake_hosts(&mut self, names: BTreeSet<String>) -> Result<()> {
        let busy = "coalesce((SELECT max(busy_until) FROM jobs WHERE host = hosts.name), 0), hosts.rest_until";
        let sql = format!(
            "UPDATE hosts SET
             waiting_at = (SELECT GREATEST($2, {busy}) FROM jobs
                           WHERE host = hosts.name AND busy_until = 0 ORDER BY host, busy_until, id LIMIT 1),
             due_at = (SELECT GREATEST(t.due_at, hosts.paused_until, hosts.slowed_until, {busy}) FROM targets t
                       WHERE t.host = hosts.name AND t.due_at IS NOT NULL ORDER BY t.host, t.due_at LIMIT 1)
             WHERE name = ANY($1)"
        );
        let now = self.now;
        if names.is_empty() { Ok(()) } else { self.run(&sql, vec![Value::list(names), now.into()]).await }
    }
}
