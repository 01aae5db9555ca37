//! Jobs that have not ended: those that wait for a lease, and those that have one.

use std::collections::HashMap;
use std::time::Duration;

use shinchaku_shared::ids::{PollId, SourceId, TargetId};
use shinchaku_shared::time::Time;

use super::sql::{Row, Value, values};
use super::{Db, Result, Target, Tx};

const COLUMNS: &str = "id, source, target, host, parent, scheduled, busy_until, deadline, holder, pace_ms";

#[derive(Clone, Debug, Default)]
pub(crate) struct JobRow {
    pub id: PollId,
    pub source: SourceId,
    pub target: TargetId,
    pub host: String,
    /// For a child: the poll of the source's own target.
    pub parent: Option<PollId>,
    /// Whether the schedule made it, so that nobody waits for it.
    pub scheduled: bool,
    /// Until when it keeps the host from taking another batch; zero while it waits.
    pub busy_until: Time,
    /// `None` while it waits.
    pub deadline: Option<Time>,
    /// The process whose own queues carry it; 0 in a cluster.
    pub holder: i64,
    /// The host's own pace when it was leased.
    pub pace: Duration,
}

impl JobRow {
    pub(crate) fn waiting(id: i64, target: &Target) -> JobRow {
        JobRow {
            id: PollId(id),
            source: target.source,
            target: target.id,
            host: target.host.clone(),
            ..JobRow::default()
        }
    }

    fn read(row: &mut Row) -> Result<JobRow> {
        Ok(JobRow {
            id: row.take()?,
            source: row.take()?,
            target: row.take()?,
            host: row.take()?,
            parent: row.take()?,
            scheduled: row.take()?,
            busy_until: row.take()?,
            deadline: row.take()?,
            holder: row.take()?,
            pace: row.take()?,
        })
    }
}

impl Db {
    async fn jobs_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<JobRow>> {
        self.all(&format!("SELECT {COLUMNS} FROM jobs WHERE {rest}"), values, JobRow::read).await
    }

    pub(crate) async fn jobs(&mut self, ids: impl IntoIterator<Item = PollId>) -> Result<HashMap<PollId, JobRow>> {
        let jobs = self.jobs_where("id = ANY($1)", vec![Value::list(ids)]).await?;
        Ok(jobs.into_iter().map(|job| (job.id, job)).collect())
    }

    /// Those of `ids` whose jobs have not ended.
    pub(crate) async fn open_jobs(&mut self, ids: &[PollId]) -> Result<Vec<PollId>> {
        self.all("SELECT id FROM jobs WHERE id = ANY($1)", vec![Value::list(ids.iter().copied())], Row::take).await
    }

    pub(crate) async fn jobs_for(&mut self, targets: impl IntoIterator<Item = TargetId>) -> Result<Vec<JobRow>> {
        self.jobs_where("target = ANY($1)", vec![Value::list(targets)]).await
    }

    /// For each host, the jobs that have waited the longest.
    pub(crate) async fn waiting_jobs(&mut self, hosts: Vec<String>, each: usize) -> Result<Vec<JobRow>> {
        if hosts.is_empty() {
            return Ok(Vec::new());
        }
        let rest = "host = wanted.value AND busy_until = 0 ORDER BY host, busy_until, id LIMIT $2";
        let mut rows = self.for_each("jobs", COLUMNS, rest, vec![Value::list(hosts), each.into()]).await?;
        rows.iter_mut().map(JobRow::read).collect()
    }

    pub(crate) async fn expired_jobs(&mut self, now: Time, limit: usize) -> Result<Vec<JobRow>> {
        self.jobs_where("deadline <= $1 ORDER BY deadline LIMIT $2", values![now, limit]).await
    }

    pub(crate) async fn jobs_held_by(&mut self, holder: i64) -> Result<Vec<JobRow>> {
        self.jobs_where("deadline IS NOT NULL AND holder = $1", values![holder]).await
    }
}

impl Tx {
    pub(crate) async fn put_jobs(&mut self, jobs: Vec<JobRow>) -> Result<()> {
        let row = |JobRow { id, source, target, host, parent, scheduled, busy_until, deadline, holder, pace }| {
            values![id, source, target, host, parent, scheduled, busy_until, deadline, holder, pace]
        };
        self.upsert("jobs", COLUMNS, jobs.into_iter().map(row).collect()).await
    }

    pub(crate) async fn end_jobs(&mut self, ids: Vec<PollId>) -> Result<()> {
        if ids.is_empty() {
            Ok(())
        } else {
            self.run("DELETE FROM jobs WHERE id = ANY($1)", vec![Value::list(ids)]).await
        }
    }
}
