//! Taking messages, and saying how each one ended.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::watch;

use super::{Lane, Message, Queue};
use crate::codec;

/// How often a message that fails by itself is tried.
const ATTEMPTS: u32 = 3;
/// The pause before the second attempt. It doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// An inbox hands out no more while this much is unacknowledged.
pub(super) const BYTES_IN_HAND: usize = 24 << 20;

/// An encoded message on its way to a consumer.
pub(super) struct Letter {
    pub(super) payload: Bytes,
    /// How often it has failed.
    pub(super) failures: u32,
    /// Its tie to the RabbitMQ message that it came in.
    pub(super) claim: Option<Box<dyn Claim>>,
}

impl Letter {
    pub(super) fn new(payload: Bytes) -> Self {
        Letter { payload, failures: 0, claim: None }
    }

    pub(super) fn settle(self) {
        if let Some(claim) = self.claim {
            claim.settle();
        }
    }
}

/// What a queue is owed for a letter. If this is dropped unsettled, the queue delivers the letter again.
pub(super) trait Claim: Send + Sync {
    fn settle(self: Box<Self>);
}

/// One side's way of supplying an inbox.
pub(super) trait Supply: Send + Sync {
    fn try_take(&self) -> Option<Letter>;
    /// Cancel-safe.
    fn take(&self) -> futures_util::future::BoxFuture<'_, Letter>;
    /// Makes a letter the next one to be taken.
    fn put_back(&self, letter: Letter);
    /// Leaves a letter to any consumer.
    fn release(&self, letter: Letter);
    /// The inbox is gone.
    fn stop(&self);
}

/// An amount of messages.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) messages: usize,
    pub(super) bytes: usize,
}

/// What an inbox shares with its acks.
struct Desk {
    queue: Queue,
    lane: Lane,
    supply: Arc<dyn Supply>,
    in_hand: watch::Sender<Load>,
}

/// A consumer. What cannot be decoded is parked, and never seen here.
pub struct Inbox<M> {
    desk: Arc<Desk>,
    prefetch: usize,
    message: PhantomData<fn() -> M>,
}

impl<M: Message> Inbox<M> {
    pub(super) fn new(queue: Queue, supply: Arc<dyn Supply>, prefetch: usize) -> Self {
        let desk = Desk { queue, lane: M::LANE, supply, in_hand: watch::Sender::default() };
        Inbox { desk: Arc::new(desk), prefetch, message: PhantomData }
    }

    /// Waits for the next message, through outages. Cancel-safe.
    pub async fn next(&mut self) -> (M, Ack) {
        loop {
            if let Some(found) = self.try_next() {
                return found;
            }
            // The desk keeps the sender, so the wait cannot fail.
            let _ = self.desk.in_hand.subscribe().wait_for(|load| self.has_room(load)).await;
            if let Some(found) = self.open(self.desk.supply.take().await) {
                return found;
            }
        }
    }

    /// The next message, if one is here already.
    pub fn try_next(&mut self) -> Option<(M, Ack)> {
        if !self.has_room(&self.desk.in_hand.borrow()) {
            return None;
        }
        std::iter::from_fn(|| self.desk.supply.try_take()).find_map(|letter| self.open(letter))
    }

    fn has_room(&self, load: &Load) -> bool {
        load.messages < self.prefetch && load.bytes < BYTES_IN_HAND
    }

    fn open(&self, mut letter: Letter) -> Option<(M, Ack)> {
        match codec::decode(&letter.payload) {
            Ok(message) => {
                let bytes = letter.payload.len();
                self.desk.in_hand.send_modify(|load| {
                    load.messages += 1;
                    load.bytes += bytes;
                });
                Some((message, Ack { desk: self.desk.clone(), letter: Some(letter), bytes }))
            }
            Err(error) => {
                letter.failures += 1;
                self.desk.queue.park(M::LANE, letter, error.to_string());
                None
            }
        }
    }
}

impl<M> Drop for Inbox<M> {
    fn drop(&mut self) {
        self.desk.supply.stop();
    }
}

/// The duty to say how a message ended. Dropping it unsaid, as a panic does, counts as a failure.
pub struct Ack {
    desk: Arc<Desk>,
    letter: Option<Letter>,
    bytes: usize,
}

impl Ack {
    /// The size of the message.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The next hop is confirmed, or the transaction committed.
    pub async fn done(mut self) {
        if let Some(letter) = self.letter.take() {
            self.desk.queue.counters().done(self.desk.lane);
            letter.settle();
        }
    }

    /// The message failed by itself. It is tried a few more times, then parked with this cause.
    pub async fn failed(mut self, cause: String) {
        self.fail(cause);
    }

    /// The worker is stopping before it could do the work. The message goes back, and spends no attempt.
    pub async fn release(mut self) {
        if let Some(letter) = self.letter.take() {
            self.desk.supply.release(letter);
        }
    }

    fn fail(&mut self, cause: String) {
        let Some(mut letter) = self.letter.take() else { return };
        let Desk { queue, lane, supply, .. } = &*self.desk;
        queue.counters().failed(*lane);
        letter.failures += 1;
        // Parking a parked message would only bring it back here.
        if letter.failures >= ATTEMPTS && *lane != Lane::Dead {
            return queue.park(*lane, letter, cause);
        }
        tracing::debug!("a message from {lane} failed, and will be tried again: {cause}");
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(letter.failures - 1)).min(LONGEST_PAUSE);
        let supply = supply.clone();
        queue.errand(async move {
            tokio::time::sleep(pause).await;
            supply.put_back(letter);
        });
    }
}

impl Drop for Ack {
    fn drop(&mut self) {
        if self.letter.is_some() {
            let how = if std::thread::panicking() { "panicked" } else { "gave up without saying why" };
            self.fail(format!("the worker {how} while handling the message"));
        }
        self.desk.in_hand.send_modify(|load| {
            load.messages -= 1;
            load.bytes -= self.bytes;
        });
    }
}
