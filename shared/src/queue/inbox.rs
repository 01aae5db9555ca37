//! Taking messages, and saying how each one ended.

use std::marker::PhantomData;
use std::ops::{AddAssign, SubAssign};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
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
    /// Why it must be parked unopened, if it must.
    pub(super) fault: Option<String>,
    /// Its tie to the RabbitMQ message that it came in.
    pub(super) claim: Option<Box<dyn Claim>>,
}

impl Letter {
    pub(super) fn new(payload: Bytes) -> Self {
        Letter { payload, failures: 0, fault: None, claim: None }
    }

    /// False once the queue has taken the letter back, to deliver it again.
    pub(super) fn is_ours(&self) -> bool {
        !self.claim.as_ref().is_some_and(|claim| claim.is_void())
    }

    pub(super) fn settle(self) {
        if let Some(claim) = self.claim {
            claim.settle();
        }
    }
}

/// What a queue is owed for a letter. If this is dropped unsettled, the queue delivers the letter again.
pub(super) trait Claim: Send + Sync {
    fn is_void(&self) -> bool;
    fn has_seen_death(&self) -> bool;
    fn settle(self: Box<Self>);
}

/// One side's way of supplying an inbox.
pub(super) trait Supply: Send + Sync {
    fn try_take(&self) -> Option<Letter>;
    /// Cancel-safe.
    fn take(&self) -> BoxFuture<'_, Letter>;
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

impl Load {
    pub(super) fn one(bytes: usize) -> Load {
        Load { messages: 1, bytes }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, more: Load) {
        *self = Load { messages: self.messages + more.messages, bytes: self.bytes + more.bytes };
    }
}

impl SubAssign for Load {
    fn sub_assign(&mut self, less: Load) {
        *self = Load { messages: self.messages - less.messages, bytes: self.bytes - less.bytes };
    }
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
        let decode = || codec::decode(&letter.payload).map_err(|error| error.to_string());
        match letter.fault.take().map_or_else(decode, Err) {
            Ok(message) => {
                let bytes = letter.payload.len();
                self.desk.in_hand.send_modify(|load| *load += Load::one(bytes));
                Some((message, Ack { desk: self.desk.clone(), letter: Some(letter), bytes }))
            }
            Err(cause) => {
                letter.failures += 1;
                self.desk.queue.park(M::LANE, letter, cause);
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

    /// Whether a worker has died with this message in hand.
    pub fn has_seen_death(&self) -> bool {
        self.letter.as_ref().and_then(|letter| letter.claim.as_ref()).is_some_and(|claim| claim.has_seen_death())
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
        queue.0.errands.run(async move {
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
        self.desk.in_hand.send_modify(|load| *load -= Load::one(self.bytes));
    }
}
