//! The work that is waiting out an outage, and why.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Causes, by when the wait began. Small writes may succeed on a full disk while a large one waits, so one piece of
/// work that goes on says nothing of the others.
#[derive(Default)]
pub(in crate::service) struct Stalls(Mutex<BTreeMap<Instant, String>>);

impl Stalls {
    /// The cause of the longest wait, if that has lasted for `time`.
    pub(in crate::service) fn longer_than(&self, time: Duration) -> Option<String> {
        self.causes().first_key_value().filter(|(since, _)| since.elapsed() >= time).map(|(_, cause)| cause.clone())
    }

    pub(super) fn begin(&self, cause: String) -> Stall<'_> {
        let (mut causes, mut since) = (self.causes(), Instant::now());
        while causes.contains_key(&since) {
            since += Duration::from_nanos(1);
        }
        causes.insert(since, cause);
        Stall { stalls: self, since }
    }

    fn causes(&self) -> MutexGuard<'_, BTreeMap<Instant, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One wait. It ends when this is dropped.
pub(super) struct Stall<'a> {
    stalls: &'a Stalls,
    since: Instant,
}

impl Stall<'_> {
    pub(super) fn go_on(&self, cause: String) {
        self.stalls.causes().insert(self.since, cause);
    }
}

impl Drop for Stall<'_> {
    fn drop(&mut self) {
        self.stalls.causes().remove(&self.since);
    }
}
