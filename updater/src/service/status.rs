//! `status`: totals, what needs attention, queues and workers.

use std::collections::HashSet;
use std::time::Duration;

use shinchaku_records::{Problem, QueueDepth, State, Status, Worker};
use shinchaku_rules::why::{self, count};
use shinchaku_shared::message::{Heartbeat, Role};
use shinchaku_shared::outcome::Blame;
use shinchaku_shared::queue::Lane;
use shinchaku_shared::time::Time;

use super::why::DAY;
use super::{Mode, Result, Updater};
use crate::store::Db;

/// A worker that has been silent for this long counts as gone.
const SILENCE: Duration = Duration::from_secs(20);
/// Sources that have been due for this long are a problem.
const OVERDUE: Duration = Duration::from_secs(3600);
const MOST_SHOWN: usize = 100;

impl Updater {
    pub(crate) async fn status(&self) -> Result<Status> {
        let (now, workers, queues) = (Time::now(), self.workers().await?, self.queues().await);
        let mut db = self.store.read().await?;
        let (counters, dead) = (db.counters().await?, db.dead_count().await?);
        let (problems, attention) = problems(&mut db, now).await?;
        let mut hints: Vec<String> = self.stage.trouble().into_iter().chain(self.missing(&workers)).collect();
        if dead > 0 {
            hints.push(format!("{} parked; see `shinchaku dead list`", count(dead, "message is", "messages are")));
        }
        if self.settings().contact().is_none() {
            hints.push(
                "set SHINCHAKU_CONTACT to a URL or a mail address, so that the sites you watch can reach you".into(),
            );
        }
        Ok(Status {
            version: shinchaku_shared::VERSION.into(),
            sources: counters.sources,
            entries: counters.entries,
            dead,
            problems,
            attention,
            lag_seconds: db.first_due().await?.map_or(0, |due| now.since(due).as_secs()),
            queues,
            workers,
            hints,
        })
    }

    /// Fails, with the cause, unless the database and the queue can be reached.
    pub(crate) async fn check_ready(&self) -> Result<()> {
        self.store.read().await?.counters().await?;
        self.stage.trouble().map_or(Ok(()), |trouble| Err(super::Error::unavailable(trouble)))
    }

    async fn queues(&self) -> Vec<QueueDepth> {
        let depth = async |lane: Lane| QueueDepth { name: lane.to_string(), depth: self.stage.queue.depth(lane).await };
        futures_util::future::join_all(
            [Lane::Jobs, Lane::Documents, Lane::Reports, Lane::Receipts, Lane::Dead].map(depth),
        )
        .await
    }

    async fn workers(&self) -> Result<Vec<Worker>> {
        let (now, mut workers) = (Time::now(), self.store.read().await?.workers().await?);
        workers.iter_mut().for_each(|worker| worker.alive = now.since(worker.last_heard) < SILENCE);
        if self.mode == Mode::Serve {
            workers.extend(Role::ALL.iter().map(|role| Worker {
                role: *role,
                name: shinchaku_shared::process::name(),
                version: shinchaku_shared::VERSION.into(),
                started: self.started,
                last_heard: now,
                alive: true,
                trouble: self.stage.trouble().filter(|_| *role == Role::Updater),
            }));
        }
        Ok(workers)
    }

    /// The stages that a cluster has no living worker for.
    fn missing(&self, workers: &[Worker]) -> Option<String> {
        let lacks = |role: &&Role| {
            **role != Role::Updater && !workers.iter().any(|worker| worker.alive && worker.role == **role)
        };
        let roles: Vec<&str> = Role::ALL.iter().filter(lacks).map(|role| role.as_str()).collect();
        (self.mode == Mode::Cluster && !roles.is_empty())
            .then(|| format!("no {} has been heard from lately", roles.join(" or ")))
    }

    /// What seems to hold the pipeline up, if anything does.
    pub(super) async fn hold_up(&self) -> Result<Option<String>> {
        Ok(self.stage.trouble().or(self.missing(&self.workers().await?)))
    }

    /// Returns once it is plain that no fetcher is there to answer.
    pub(super) async fn until_no_fetcher(&self) {
        loop {
            tokio::time::sleep(SILENCE / 2).await;
            let has_one =
                |workers: Vec<Worker>| workers.iter().any(|worker| worker.alive && worker.role == Role::Fetcher);
            if self.mode == Mode::Cluster && self.workers().await.is_ok_and(|workers| !has_one(workers)) {
                return;
            }
        }
    }

    pub(super) async fn hear(&self, heartbeats: Vec<Heartbeat>) -> Result<()> {
        let mut tx = self.store.write().await?;
        for Heartbeat { role, name, version, started, trouble, leaving, .. } in heartbeats {
            // Our own clock, since the worker's may be off. The queue drops heartbeats that have grown old.
            let worker = Worker { role, name, version, started, last_heard: tx.now, alive: true, trouble };
            if leaving { tx.delete_worker(&worker).await? } else { tx.put_worker(&worker).await? }
        }
        Ok(tx.commit().await?)
    }
}

/// How many problems there are, and the worst of them. One source is one problem, and so is our own network.
async fn problems(db: &mut Db, now: Time) -> Result<(u64, Vec<Problem>)> {
    let mut incidents = db.incidents_needing_attention(now - DAY).await?;
    incidents
        .sort_unstable_by_key(|incident| (incident.ended.is_some(), incident.state, std::cmp::Reverse(incident.since)));
    let (ours, mut theirs): (Vec<_>, Vec<_>) =
        incidents.into_iter().partition(|incident| incident.blame == Some(Blame::Us));
    let mut sources = HashSet::new();
    theirs.retain(|incident| sources.insert(incident.source));
    let mut problems = Vec::new();
    if let Some(first) = ours.last() {
        let affected = count(ours.len() as u64, "source", "sources");
        let message = format!("{affected} cannot be reached, and neither can the control: {}", first.message);
        let (state, action) = (State::Failed, "shinchaku poll --all".into());
        problems.push(Problem {
            source: None,
            name: "our network".into(),
            state,
            reason: first.reason,
            since: first.since,
            message,
            action,
        });
    }
    if let (overdue @ 1.., Some(since)) = db.overdue(now - OVERDUE).await? {
        let message = format!(
            "{} been due for over an hour, the first since {}",
            count(overdue, "source has", "sources have"),
            since.plain()
        );
        let (state, action) = (State::NotPolled, "shinchaku poll".into());
        problems.push(Problem {
            source: None,
            name: "the schedule".into(),
            state,
            reason: None,
            since,
            message,
            action,
        });
    }
    let total = (problems.len() + theirs.len()) as u64;
    theirs.truncate(MOST_SHOWN - problems.len());
    let named = db.sources(theirs.iter().map(|incident| incident.source).collect::<Vec<_>>()).await?;
    problems.extend(theirs.iter().map(|incident| Problem {
        source: Some(incident.source),
        name: named.get(&incident.source).map(|source| source.label()).unwrap_or_default(),
        state: incident.state,
        reason: incident.reason,
        since: incident.since,
        message: incident.message.clone(),
        action: why::action(incident, incident.source),
    }));
    Ok((total, problems))
}
