//! Targets: what is polled, and what its polls have shown.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_rules::children::Freshness;
use shinchaku_rules::schedule::History;
use shinchaku_rules::why::{Incident, Period, Watch};
use shinchaku_shared::address;
use shinchaku_shared::ids::{Cursor, Digest, PollId, SourceId, Stamp, TargetId};
use shinchaku_shared::message::Kind;
use shinchaku_shared::outcome::RobotsDecision;
use shinchaku_shared::time::Time;
use url::Url;

use super::sql::{Row, Value, compact, values};
use super::{Db, Hub, Result, Tx};

const COLUMNS: &str = "id, source, url, host, due_at, next_poll, interval_ms, state";

#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    pub id: TargetId,
    pub source: SourceId,
    /// A child's. The source's own target has the source's URL.
    pub url: Option<Url>,
    /// Empty for what our fetchers do not poll.
    pub host: String,
    /// As `next_poll`, but `None` while a job is leased.
    pub due_at: Option<Time>,
    /// `None` for a child, and for a source that is paused or pushed to.
    pub next_poll: Option<Time>,
    /// `None` until the first poll.
    pub interval: Option<Duration>,
    pub state: TargetState,
}

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TargetState {
    /// The latest job whose report was applied.
    pub last_job: Option<PollId>,
    /// Whether it has been read once, so that what it holds from now on is news.
    pub primed: bool,
    /// The digest of the options, and the parser's version, with which it was last read.
    pub read_with: Option<(Digest, u32)>,
    /// With the time at which it was given.
    pub stamp: Option<(Stamp, Time)>,
    /// `ETag` and `Last-Modified`, for an outside crawler. They hold as long as the stamp does.
    pub validators: Option<(Option<String>, Option<String>)>,
    /// Whether a poll since the last reading found nothing changed.
    pub rested: bool,
    /// How many items the last document had, how many it left out, and how many children it listed.
    pub counts: (u64, u64, u64),
    /// The robots.txt on record, and when that was fetched.
    pub robots: Option<(Digest, Time)>,
    pub robots_decision: Option<RobotsDecision>,

    // For a source's own target.
    pub entries: u64,
    pub last_poll: Option<PollId>,
    pub last_good: Option<Time>,
    pub history: Option<History>,
    pub incident: Option<Incident>,
    /// How many jobs in a row were lost.
    pub lost: Option<u32>,
    pub moving: Option<Moving>,
    pub has_children: bool,
    pub hub: Option<Hub>,
    /// Whether the rows of a page have had dates, under the options that it was last read with.
    pub dated: bool,

    // For a child.
    /// The indexes that list it.
    pub parents: Vec<TargetId>,
    pub freshness: Option<Freshness>,
    /// The poll for which it was last given a job.
    pub round: Option<PollId>,
    pub archive: Option<Archive>,
}

/// A permanent redirect, and how many good polls in a row have followed it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Moving {
    pub to: Url,
    pub polls: u32,
}

/// An older page of a feed, read to fill a gap.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Archive {
    /// The feed itself is page 1.
    pub page: u32,
    /// The entries up to this cursor were known before the gap.
    pub known_until: Cursor,
    /// Whether its URL was made with WordPress's `paged`.
    pub paged: bool,
}

impl Target {
    /// Sets when it is next polled. One that is leased stays out of the schedule until its job ends.
    pub(crate) fn reschedule(&mut self, next_poll: Option<Time>) {
        let is_leased = self.due_at.is_none() && self.next_poll.is_some();
        self.due_at = next_poll.filter(|_| !is_leased);
        self.next_poll = next_poll;
    }

    fn read(row: &mut Row) -> Result<Target> {
        Ok(Target {
            id: row.take()?,
            source: row.take()?,
            url: row.take()?,
            host: row.take()?,
            due_at: row.take()?,
            next_poll: row.take()?,
            interval: row.take()?,
            state: row.json()?,
        })
    }
}

impl Db {
    pub(crate) async fn targets(
        &mut self,
        ids: impl IntoIterator<Item = TargetId>,
    ) -> Result<HashMap<TargetId, Target>> {
        let sql = format!("SELECT {COLUMNS} FROM targets WHERE id = ANY($1)");
        let targets = self.all(&sql, vec![Value::list(ids)], Target::read).await?;
        Ok(targets.into_iter().map(|target| (target.id, target)).collect())
    }

    /// A source's own target.
    pub(crate) async fn target_of(&mut self, source: SourceId) -> Result<Target> {
        let id = TargetId(source.0);
        Ok(self.targets([id]).await?.remove(&id).unwrap_or(Target { id, source, ..Target::default() }))
    }

    pub(crate) async fn children(&mut self, source: SourceId) -> Result<Vec<Target>> {
        let sql = format!("SELECT {COLUMNS} FROM targets WHERE source = $1 AND url IS NOT NULL");
        let mut children = self.all(&sql, values![source], Target::read).await?;
        children.sort_unstable_by_key(|child| child.id);
        Ok(children)
    }

    /// For each host, the targets that have been due the longest.
    pub(crate) async fn due_targets(&mut self, hosts: Vec<String>, now: Time, each: usize) -> Result<Vec<Target>> {
        if hosts.is_empty() {
            return Ok(Vec::new());
        }
        let rest = "host = wanted.value AND due_at <= $2 ORDER BY due_at LIMIT $3";
        let mut rows =
            self.for_each("targets", COLUMNS, rest, vec![Value::list(hosts), now.into(), each.into()]).await?;
        rows.iter_mut().map(Target::read).collect()
    }

    /// The next sources that our fetchers poll and that are due by `due`, with their hosts.
    pub(crate) async fn pollable(
        &mut self,
        after: SourceId,
        due: Time,
        limit: usize,
    ) -> Result<Vec<(SourceId, String)>> {
        // The addition keeps the planner on the primary key.
        let sql =
            "SELECT id, host FROM targets WHERE id > $1 AND next_poll + 0 <= $2 AND host <> '' ORDER BY id LIMIT $3";
        self.all(sql, values![after, due, limit], |row| Ok((row.take()?, row.take()?))).await
    }

    /// How many sources were due before `time`, and when the first of them was.
    pub(crate) async fn overdue(&mut self, time: Time) -> Result<(u64, Option<Time>)> {
        let sql = "SELECT count(*), min(next_poll) FROM targets WHERE next_poll < $1";
        Ok(self.all(sql, values![time], |row| Ok((row.take()?, row.take()?))).await?.pop().unwrap_or_default())
    }

    /// When the source that has waited the longest was due, or else when the next one is.
    pub(crate) async fn first_due(&mut self) -> Result<Option<Time>> {
        Ok(self.number("SELECT min(next_poll) FROM targets WHERE next_poll IS NOT NULL", values![]).await?.map(Time))
    }

    /// What `why` needs of these sources, or of all.
    pub(crate) async fn watches(&mut self, sources: Option<&[SourceId]>) -> Result<Vec<Watch>> {
        let (condition, values) = among("s.id", sources, values![]);
        self.watches_where(&condition, values).await
    }

    /// Those that may not have been fully observed in the period. All others were.
    pub(crate) async fn watches_in_doubt(&mut self, period: Period) -> Result<Vec<Watch>> {
        let condition = "s.added <= $2 AND (s.paused IS NOT NULL OR t.next_poll < $2 OR t.interval_ms IS NULL
             OR s.id IN (SELECT source FROM incidents WHERE ended >= $1))";
        self.watches_where(condition, values![period.from, period.to]).await
    }

    async fn watches_where(&mut self, condition: &str, values: Vec<Value>) -> Result<Vec<Watch>> {
        let sql = format!(
            "SELECT s.id, coalesce(s.name, s.url), s.kind, s.added, s.paused, t.next_poll, t.interval_ms
             FROM sources s JOIN targets t ON t.id = s.id WHERE {condition} ORDER BY s.id"
        );
        let read = |row: &mut Row| {
            let (source, name, kind) = (row.take()?, address::redact(&row.take::<String>()?), row.take::<Kind>()?);
            let (added, paused, next_poll) = (row.take()?, row.take()?, row.take::<Option<Time>>()?);
            let next_poll = (kind != Kind::Push).then(|| next_poll.unwrap_or(Time(i64::MAX)));
            Ok(Watch { source, name, added, paused, next_poll, interval: row.take()? })
        };
        self.all(&sql, values, read).await
    }
}

/// The condition that `column` is one of `sources`, if they are given, and `values` with them at the end.
pub(super) fn among(column: &str, sources: Option<&[SourceId]>, mut values: Vec<Value>) -> (String, Vec<Value>) {
    let Some(sources) = sources else { return ("TRUE".into(), values) };
    values.push(Value::list(sources.iter().copied()));
    (format!("{column} = ANY(${})", values.len()), values)
}

impl Tx {
    pub(crate) async fn put_targets(&mut self, targets: Vec<Target>) -> Result<()> {
        let row = |Target { id, source, url, host, due_at, next_poll, interval, state }| {
            values![id, source, url, host, due_at, next_poll, interval, compact(&state)]
        };
        self.upsert("targets", COLUMNS, targets.into_iter().map(row).collect()).await
    }

    /// Keeps targets out of the schedule while their jobs are leased.
    pub(crate) async fn hold_targets(&mut self, ids: impl IntoIterator<Item = TargetId>) -> Result<()> {
        self.run("UPDATE targets SET due_at = NULL WHERE id = ANY($1)", vec![Value::list(ids)]).await
    }

    /// Deletes children, but for those that a job is still out for.
    pub(crate) async fn delete_children(&mut self, ids: Vec<TargetId>) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let sql =
            "DELETE FROM targets WHERE id = ANY($1) AND NOT EXISTS (SELECT 1 FROM jobs WHERE target = targets.id)";
        self.run(sql, vec![Value::list(ids)]).await
    }
}
