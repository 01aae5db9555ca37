//! What reports have shown of a host.

use std::time::Duration;

use shinchaku_shared::time::Time;

/// A host's waits and its pace. A stored wait is only ever lengthened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostUpdate {
    /// From `Retry-After`: no request is made, and polls that are asked for fail at once.
    pub retry_after_until: Time,
    /// A fetcher handed a job back: no job is leased.
    pub deferred_until: Time,
    /// From a 429 that names no time: no scheduled or background job is leased.
    pub throttled_until: Time,
    pub pace: Option<Duration>,
}

impl HostUpdate {
    /// Adds what a later report has shown.
    pub fn merge(&mut self, later: HostUpdate) {
        self.retry_after_until = self.retry_after_until.max(later.retry_after_until);
        self.deferred_until = self.deferred_until.max(later.deferred_until);
        self.throttled_until = self.throttled_until.max(later.throttled_until);
        self.pace = later.pace.or(self.pace);
    }
}
