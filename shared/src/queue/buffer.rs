//! Where things wait in memory for a consumer.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// A buffer that any number of consumers take from. Those who fill it keep it bounded.
pub(super) struct Buffer<T> {
    waiting: Mutex<VecDeque<T>>,
    arrived: Notify,
}

impl<T> Buffer<T> {
    pub(super) fn new() -> Self {
        Buffer { waiting: Mutex::default(), arrived: Notify::new() }
    }

    pub(super) fn put_last(&self, item: T) {
        self.waiting().push_back(item);
        self.arrived.notify_waiters();
    }

    pub(super) fn put_first(&self, item: T) {
        self.waiting().push_front(item);
        self.arrived.notify_waiters();
    }

    pub(super) fn try_take(&self) -> Option<T> {
        self.waiting().pop_front()
    }

    /// Cancel-safe.
    pub(super) async fn take(&self) -> T {
        loop {
            // Made before the look, so that an arrival between the two is not missed.
            let arrived = self.arrived.notified();
            match self.try_take() {
                Some(item) => return item,
                None => arrived.await,
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.waiting().len()
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<T>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
