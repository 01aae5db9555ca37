//! When each leased job is released: those of one host in order, and its pace apart.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use shinchaku_shared::address;
use shinchaku_shared::message::Job;
use tokio::time::Instant;

/// Keeps the sums of instants in range, whatever a job says.
const SLOWEST_PACE: Duration = Duration::from_secs(86_400);

#[derive(Default)]
pub(crate) struct Timetable {
    /// By turn, and then by arrival.
    jobs: BTreeMap<(Instant, u64), Job>,
    arrivals: u64,
    /// The next free turn of each host whose last one is not over yet.
    hosts: HashMap<String, Instant>,
}

impl Timetable {
    pub(crate) fn add(&mut self, jobs: Vec<Job>, now: Instant) {
        self.hosts.retain(|_, free| *free > now);
        for job in jobs {
            let free = self.hosts.entry(address::host(&job.url).to_owned()).or_insert(now);
            let turn = *free;
            *free += job.pace.min(SLOWEST_PACE);
            self.arrivals += 1;
            self.jobs.insert((turn, self.arrivals), job);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.jobs.len()
    }

    pub(crate) fn next_turn(&self) -> Option<Instant> {
        self.jobs.first_key_value().map(|((turn, _), _)| *turn)
    }

    pub(crate) fn take_due(&mut self, now: Instant) -> Vec<Job> {
        let later = self.jobs.split_off(&(now, u64::MAX));
        std::mem::replace(&mut self.jobs, later).into_values().collect()
    }

    pub(crate) fn into_jobs(self) -> Vec<Job> {
        self.jobs.into_values().collect()
    }
}
