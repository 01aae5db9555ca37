//! A bound on the bytes of response bodies that are in memory at once.

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

/// Bytes are counted in these. Each request has the first without asking, so small answers never wait for large ones.
const UNIT: usize = 64 << 10;
const SHARED_UNITS: usize = 768;

pub(super) struct Budget {
    units: Arc<Semaphore>,
    /// One body at a time may grow past the budget. Otherwise half-read bodies could all wait for each other.
    overdraft: Arc<Mutex<()>>,
}

/// One body's part of the budget, given back when this is dropped.
#[derive(Default)]
pub(crate) struct Share {
    units: Vec<OwnedSemaphorePermit>,
    overdraft: Option<OwnedMutexGuard<()>>,
}

impl Share {
    pub(super) fn covers(&self, bytes: usize) -> bool {
        self.overdraft.is_some() || bytes <= (self.units.len() + 1) * UNIT
    }
}

impl Budget {
    pub(super) fn new() -> Budget {
        Budget { units: Arc::new(Semaphore::new(SHARED_UNITS)), overdraft: Arc::default() }
    }

    pub(super) async fn grow(&self, share: &mut Share, bytes: usize) {
        while !share.covers(bytes) {
            tokio::select! {
                biased;
                Ok(unit) = self.units.clone().acquire_owned() => share.units.push(unit),
                overdraft = self.overdraft.clone().lock_owned() => share.overdraft = Some(overdraft),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_large_body_waits_for_a_full_budget_and_a_small_one_does_not() {
        let (budget, mut huge) = (Budget::new(), Share::default());
        assert!(budget.grow(&mut huge, 2 * SHARED_UNITS * UNIT).now_or_never().is_some());
        assert!(budget.grow(&mut Share::default(), UNIT).now_or_never().is_some());
        assert!(budget.grow(&mut Share::default(), 2 * UNIT).now_or_never().is_none());
        drop(huge);
        assert!(budget.grow(&mut Share::default(), 2 * UNIT).now_or_never().is_some());
    }
}
