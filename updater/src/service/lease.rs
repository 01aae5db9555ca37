//! Leasing jobs to the broker, and taking back those that were lost.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::Ordering;
use std::time::Duration;

use shinchaku_shared::codec;
use shinchaku_shared::ids::{Digest, PollId, Stamp, TargetId};
use shinchaku_shared::message::{Control, Fetch, Finding, Job, Parked, Report, Ticket};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::queue::Lane;
use shinchaku_shared::time::Time;

use super::ingest::{Arrival, LOST_WAITS};
use super::sources::{access, options_digest, read_as};
use super::{Mode, Result, Updater};
use crate::store::{Db, Host, JobRow, SourceRow, Target, Tx};

/// A host is leased as many jobs as it can take in this time.
const SOON: Duration = Duration::from_secs(10);
const MOST_FOR_A_HOST: usize = 32;
/// For this long after a commit, its receipt may still be on its way to the cache.
const RECEIPT_TIME: Duration = Duration::from_secs(3);
/// How long a suspect waits before it looks again whether another is at work.
const TRIAL_WAIT: Duration = Duration::from_millis(250);
const STEP: usize = 500;

impl Updater {
    /// When there may next be a job to lease.
    pub(super) async fn next_lease(&self) -> Result<Option<Time>> {
        Ok(self.store.read().await?.next_wake(self.mode != Mode::Command).await?)
    }

    /// Leases up to `limit` jobs, shared out among the hosts that have waited the longest.
    pub(super) async fn lease(&self, limit: usize) -> Result<Vec<Job>> {
        let mut tx = self.store.write().await?;
        let now = tx.now;
        let hosts = tx.ready_hosts(now, self.mode != Mode::Command, limit.min(STEP)).await?;
        let each = self.quota(Duration::ZERO).min(limit / hosts.len().max(1));
        let names = |wanted: fn(&Host, Time) -> bool| {
            hosts.iter().filter(|host| wanted(host, now)).map(|host| host.name.clone()).collect()
        };
        let refused = tx.waiting_jobs(names(|host, now| host.has_waiting && host.paused_until > now), STEP).await?;
        let mut rows = tx.waiting_jobs(names(|host, now| host.has_waiting && host.paused_until <= now), each).await?;
        rows.sort_unstable_by_key(|row| row.id);
        let mut targets = tx.targets(rows.iter().map(|row| row.target).collect::<Vec<_>>()).await?;
        let mut due = tx.due_targets(names(|host, _| !host.has_waiting), now, each).await?;
        due.sort_unstable_by_key(|target| (target.due_at, target.id));
        for target in due {
            let id = tx.next_id();
            if self.mode == Mode::Serve && is_suspect(&target) && !self.begin_trial(&mut tx, id, &rows).await? {
                tx.put_targets(vec![Target { due_at: Some(now + TRIAL_WAIT), ..target }]).await?;
                continue;
            }
            rows.push(JobRow { scheduled: true, ..JobRow::waiting(id, &target) });
            targets.insert(target.id, target);
        }
        let by_name: HashMap<&str, &Host> = hosts.iter().map(|host| (host.name.as_str(), host)).collect();
        let rows = self.share_out(rows, &by_name, now);
        let jobs = self.hand_out(&mut tx, rows, &targets).await?;

        let waited = |row: &JobRow| kept_away(by_name.get(row.host.as_str()).map_or(now, |host| host.paused_until));
        let arrivals = reports(&mut tx, &refused, waited).await?;
        let ingested = self.ingest_in(&mut tx, &arrivals).await?;
        tx.wake_hosts(hosts.iter().map(|host| host.name.clone()).collect()).await?;
        self.commit_ingested(tx, ingested).await?;
        Ok(jobs)
    }

    /// Makes the job `id` the one suspect at work, unless another is, or is among `rows`. One more death then shows
    /// which is to blame.
    async fn begin_trial(&self, tx: &mut Tx, id: i64, rows: &[JobRow]) -> Result<bool> {
        let last = PollId(self.on_trial.load(Ordering::Relaxed));
        let is_free = rows.iter().all(|row| row.id != last) && tx.open_jobs(&[last]).await?.is_empty();
        if is_free {
            self.on_trial.store(id, Ordering::Relaxed);
        }
        Ok(is_free)
    }

    /// How many jobs a host with this pace of its own can take soon, and well within a lease.
    fn quota(&self, pace: Duration) -> usize {
        let (soon, pace) = (SOON.min(self.settings().lease / 2), pace.max(self.settings().host_delay));
        usize::try_from(soon.as_millis() / pace.as_millis().max(1)).unwrap_or(usize::MAX).clamp(1, MOST_FOR_A_HOST)
    }

    /// Keeps each host's quota of the jobs, and gives them their leases.
    fn share_out(&self, mut rows: Vec<JobRow>, hosts: &HashMap<&str, &Host>, now: Time) -> Vec<JobRow> {
        let settings = self.settings();
        let (mut taken, mut targets) = (HashMap::<&str, u32>::new(), HashSet::new());
        rows.retain_mut(|row| {
            let Some(host) = hosts.get(row.host.as_str()) else { return false };
            let taken = taken.entry(&host.name).or_default();
            if *taken as usize >= self.quota(host.pace) || !targets.insert(row.target) {
                return false;
            }
            *taken += 1;
            let needed = host.pace.max(settings.host_delay).saturating_mul(*taken) + settings.timeout + SOON;
            (row.busy_until, row.deadline) = (now + needed.min(settings.lease), Some(now + settings.lease));
            (row.holder, row.pace) = (self.holder, host.pace);
            true
        });
        rows
    }

    /// Stores leases, and makes their jobs.
    pub(super) async fn hand_out(
        &self,
        tx: &mut Tx,
        rows: Vec<JobRow>,
        targets: &HashMap<TargetId, Target>,
    ) -> Result<Vec<Job>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let jobs = self.jobs_of(tx, &rows, targets).await?;
        tx.hold_targets(rows.iter().map(|row| row.target).collect::<Vec<_>>()).await?;
        tx.put_jobs(rows).await?;
        Ok(jobs)
    }

    async fn jobs_of(&self, tx: &mut Tx, rows: &[JobRow], targets: &HashMap<TargetId, Target>) -> Result<Vec<Job>> {
        let sources = tx.sources(rows.iter().map(|row| row.source).collect::<BTreeSet<_>>()).await?;
        let controls = tx.controls().await?;
        let job = |row: &JobRow| {
            let (source, target) = (sources.get(&row.source)?, targets.get(&row.target)?);
            let (home, options) = (source.url.as_ref()?, options_digest(source));
            let stamp = stamp(target, options);
            let control = controls.iter().find(|control| control.id != source.id).or(controls.first());
            Some(Job {
                ticket: Ticket { stamp: stamp.map(|(stamp, _)| stamp), options, ..ticket(row, source) },
                url: target.url.as_ref().unwrap_or(home).clone(),
                access: access(home, &source.options),
                read_as: read_as(source.kind, &source.options),
                pace: row.pace.max(self.settings().host_delay),
                fresh_stamp: stamp.is_some_and(|(_, given)| given > self.started && tx.now.since(given) < RECEIPT_TIME),
                robots: target.state.robots.map(|(digest, _)| digest),
                control: control.and_then(|control| {
                    let url = control.url.clone()?;
                    Some(Control { access: access(&url, &control.options), url })
                }),
            })
        };
        Ok(rows.iter().filter_map(job).collect())
    }

    /// Ends the jobs whose leases have run out.
    pub(super) async fn expire_leases(&self) -> Result<()> {
        loop {
            let expired = self.store.read().await?.expired_jobs(Time::now(), STEP).await?;
            let lease = shinchaku_shared::duration::show(self.settings().lease);
            let message = format!("no report came within the lease of {lease}; a worker may have stopped");
            self.end_jobs(&expired, Finding::Failed(Failure::new(Reason::Lost, message))).await?;
            if expired.len() < STEP {
                return Ok(());
            }
        }
    }

    /// Ends the jobs that the last process on this folder had in hand. One that was in hand at each of its last deaths
    /// is parked, once: its source goes on backing off.
    pub(super) async fn end_last_run(&self) -> Result<()> {
        if self.mode == Mode::Cluster {
            return Ok(());
        }
        let mut rows = self.store.read().await?.jobs_held_by(self.holder).await?;
        if rows.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        let stopped = Failure::new(Reason::Lost, "the process that was polling it stopped before it had finished");
        let arrivals = reports(&mut tx, &rows, |_| Finding::Failed(stopped.clone())).await?;
        let mut targets = tx.targets(rows.iter().map(|row| row.target).collect::<Vec<_>>()).await?;
        let deaths = LOST_WAITS.len() as u32 + 1;
        targets.retain(|_, target| is_suspect(target));
        rows.retain(|row| targets.contains_key(&row.target));
        for job in self.jobs_of(&mut tx, &rows, &targets).await? {
            let cause = format!("the process died {deaths} times in a row while it was polling this");
            let (key, queue, payload) = (Stamp::random().0, Lane::Jobs.to_string(), codec::encode(&job).into());
            let parked = Parked { key, queue, cause, attempts: deaths, at: tx.now, payload };
            super::dead::keep(&mut tx, &parked).await?;
        }
        let ingested = self.ingest_in(&mut tx, &arrivals).await?;
        self.commit_ingested(tx, ingested).await.map(drop)
    }

    /// Ends the jobs that were in the queues of this process.
    pub(super) async fn end_own_jobs(&self, finding: Finding) -> Result<()> {
        if self.mode == Mode::Cluster {
            return Ok(());
        }
        let jobs = self.store.read().await?.jobs_held_by(self.holder).await?;
        self.end_jobs(&jobs, finding).await
    }

    async fn end_jobs(&self, jobs: &[JobRow], finding: Finding) -> Result<()> {
        if !jobs.is_empty() {
            let arrivals = reports(&mut self.store.read().await?, jobs, |_| finding.clone()).await?;
            self.ingest(&arrivals).await?;
        }
        Ok(())
    }
}

/// Whether it was lost so often in a row that it has one try left.
fn is_suspect(target: &Target) -> bool {
    target.state.lost == Some(LOST_WAITS.len() as u32)
}

/// The target's stamp and when it was given, unless its options or the parser have changed since.
pub(super) fn stamp(target: &Target, options: Digest) -> Option<(Stamp, Time)> {
    target.state.stamp.filter(|_| target.state.read_with == Some((options, shinchaku_parser::VERSION)))
}

/// The ticket of a job that uses no cache.
pub(super) fn ticket(job: &JobRow, source: &SourceRow) -> Ticket {
    Ticket {
        poll: job.id,
        source: source.id,
        source_added: source.added,
        target: job.target,
        stamp: None,
        options: options_digest(source),
        deadline: job.deadline.unwrap_or_default(),
    }
}

/// The end of a job whose host is under a `Retry-After`.
pub(super) fn kept_away(until: Time) -> Finding {
    let message = format!("not fetched: the site has asked us to stay away until {until}");
    Finding::Failed(Failure::new(Reason::RateLimited, message))
}

/// Reports for jobs that no fetcher has reported on.
pub(super) async fn reports(
    db: &mut Db,
    jobs: &[JobRow],
    finding: impl Fn(&JobRow) -> Finding,
) -> Result<Vec<Arrival>> {
    if jobs.is_empty() {
        return Ok(Vec::new());
    }
    let sources = db.sources(jobs.iter().map(|job| job.source).collect::<BTreeSet<_>>()).await?;
    let fetch = Fetch { at: Time::now(), ..Fetch::default() };
    let report = |job| {
        Some(Report { ticket: ticket(job, sources.get(&job.source)?), fetch: fetch.clone(), finding: finding(job) })
    };
    Ok(jobs.iter().filter_map(report).map(Arrival::polled).collect())
}
