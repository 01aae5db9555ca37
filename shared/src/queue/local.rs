//! The queues of one process: bounded buffers in memory.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::QueueName;
use super::buffer::Buffer;
use super::inbox::{Delivery, MessageSource};
use super::names::PerQueue;
use super::request::{PendingRequest, Requester};

/// How many bytes wait on one queue. A message that is larger waits there alone.
const CAPACITY: usize = 16 << 20;
/// Every message counts as at least this large, which bounds their number too.
const LEAST_SIZE: usize = 4 << 10;

pub(super) struct Local {
    pub(super) queues: PerQueue<Arc<LocalQueue>>,
    pub(super) requests: PerQueue<Arc<Buffer<PendingRequest>>>,
}

impl Local {
    pub(super) fn new() -> Self {
        Local {
            queues: PerQueue::new(|_| {
                Arc::new(LocalQueue { buffer: Buffer::new(), room: Arc::new(Semaphore::new(CAPACITY)) })
            }),
            requests: PerQueue::new(|_| Arc::new(Buffer::new())),
        }
    }

    pub(super) async fn ask(&self, queue_name: QueueName, payload: Bytes) -> Option<Bytes> {
        let (requester, answer) = oneshot::channel();
        self.requests[queue_name].put_request(PendingRequest { payload, requester: Box::new(requester) });
        answer.await.ok()
    }

    pub(super) fn depth(&self, queue_name: QueueName) -> u64 {
        (self.queues[queue_name].buffer.len() + self.requests[queue_name].len()) as u64
    }
}

pub(super) struct LocalQueue {
    /// A delivery that was put back holds no room: it must not wait for any.
    buffer: Buffer<(Delivery, Option<OwnedSemaphorePermit>)>,
    room: Arc<Semaphore>,
}

impl LocalQueue {
    pub(super) async fn send(&self, payload: Bytes) {
        let room = self.room.clone().acquire_many_owned(size(&payload)).await;
        self.buffer.put_last((Delivery::new(payload), room.ok()));
    }

    pub(super) fn offer(&self, payload: Bytes) {
        if let Ok(room) = self.room.clone().try_acquire_many_owned(size(&payload)) {
            self.buffer.put_last((Delivery::new(payload), Some(room)));
        }
    }
}

fn size(payload: &[u8]) -> u32 {
    payload.len().clamp(LEAST_SIZE, CAPACITY) as u32
}

impl MessageSource for LocalQueue {
    fn try_take(&self) -> Option<Delivery> {
        self.buffer.try_take().map(|(delivery, _)| delivery)
    }

    fn take(&self) -> BoxFuture<'_, Delivery> {
        Box::pin(async { self.buffer.take().await.0 })
    }

    fn put_back(&self, delivery: Delivery) {
        self.buffer.put_first((delivery, None));
    }

    fn release(&self, delivery: Delivery) {
        self.put_back(delivery);
    }

    fn stop(&self) {}
}

impl Requester for oneshot::Sender<Bytes> {
    fn is_waiting(&self) -> bool {
        !self.is_closed()
    }

    fn answer(self: Box<Self>, payload: Bytes) {
        // A requester that has left needs no answer.
        let _ = self.send(payload);
    }
}
