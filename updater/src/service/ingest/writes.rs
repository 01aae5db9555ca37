//! All that a wave has decided to write.

use std::collections::{BTreeMap, BTreeSet};

use shinchaku_rules::identity::Memory;
use shinchaku_rules::why::Incident;
use shinchaku_shared::ids::{Digest, PollId, SourceId, TargetId};
use shinchaku_shared::message::{Receipt, RobotsFile};

use crate::service::Result;
use crate::store::{EntryWrite, HostNews, JobRow, PollRow, SourceRow, Target, Tx};

#[derive(Default)]
pub(super) struct Writes<'a> {
    pub entries: Vec<EntryWrite<'a>>,
    pub memories: Vec<(SourceId, Memory)>,
    pub sources: Vec<SourceRow>,
    pub targets: Vec<Target>,
    pub unlisted: Vec<TargetId>,
    pub jobs: Vec<JobRow>,
    pub ended_jobs: Vec<PollId>,
    pub polls: Vec<PollRow>,
    pub incidents: Vec<Incident>,
    pub robots: BTreeMap<Digest, RobotsFile>,
    pub host_news: BTreeMap<String, HostNews>,
    /// The hosts whose jobs or targets have changed.
    pub hosts: BTreeSet<String>,
    /// Those of them that may have no row yet.
    pub new_hosts: BTreeSet<String>,
    /// Sent after the commit.
    pub receipts: Vec<Receipt>,
}

impl Writes<'_> {
    pub(super) fn wait_for(&mut self, job: JobRow) {
        self.new_hosts.insert(job.host.clone());
        self.jobs.push(job);
    }

    pub(super) async fn flush(mut self, tx: &mut Tx) -> Result<()> {
        tx.put_entries(&self.entries).await?;
        tx.put_memories(self.memories).await?;
        tx.put_sources(&self.sources).await?;
        tx.put_targets(self.targets).await?;
        tx.end_jobs(self.ended_jobs).await?;
        tx.put_jobs(self.jobs).await?;
        tx.delete_children(self.unlisted).await?;
        tx.put_polls(self.polls).await?;
        tx.put_incidents(self.incidents).await?;
        tx.put_robots_files(self.robots.into_values().collect()).await?;
        tx.add_hosts(&self.new_hosts).await?;
        self.hosts.extend(self.new_hosts.into_iter().chain(self.host_news.keys().cloned()));
        tx.learn_of_hosts(self.host_news.into_iter().collect()).await?;
        Ok(tx.wake_hosts(self.hosts).await?)
    }
}
