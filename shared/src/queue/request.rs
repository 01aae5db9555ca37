//! Answering requests.

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use tokio_util::sync::DropGuard;

use super::Request;
use super::buffer::Buffer;
use crate::codec;

/// How many requests may wait in memory for someone to take them.
const WAITING: usize = 1024;

/// An encoded request, and the way back to its requester.
pub(super) struct PendingRequest {
    pub(super) payload: Bytes,
    pub(super) requester: Box<dyn Requester>,
}

/// Dropping this unanswered tells the requester that no answer will come.
pub(super) trait Requester: Send + Sync {
    fn is_waiting(&self) -> bool;
    fn answer(self: Box<Self>, payload: Bytes);
}

impl Buffer<PendingRequest> {
    /// When the buffer is full, the oldest request, which is the likeliest to have expired, goes unanswered.
    pub(super) fn put_request(&self, request: PendingRequest) {
        if self.len() >= WAITING {
            self.try_take();
        }
        self.put_last(request);
    }
}

/// A consumer of requests.
pub struct Requests<R> {
    buffer: Arc<Buffer<PendingRequest>>,
    /// Stops whatever fills the buffer.
    _subscription: Option<DropGuard>,
    request: PhantomData<fn() -> R>,
}

impl<R: Request> Requests<R> {
    pub(super) fn new(buffer: Arc<Buffer<PendingRequest>>, source: Option<DropGuard>) -> Self {
        Requests { buffer, _subscription: source, request: PhantomData }
    }

    /// Waits for the next request that has not expired. Cancel-safe.
    pub async fn next(&mut self) -> (R, Replier<R>) {
        loop {
            let PendingRequest { payload, requester } = self.buffer.take().await;
            match codec::decode_message(&payload) {
                Ok(request) if requester.is_waiting() => return (request, Replier { requester, request: PhantomData }),
                Ok(_) => {}
                Err(error) => tracing::warn!("a request from {} goes unanswered: {error}", R::QUEUE),
            }
        }
    }
}

/// The way back to a requester. Dropping it tells the requester that no answer will come.
pub struct Replier<R> {
    requester: Box<dyn Requester>,
    request: PhantomData<fn() -> R>,
}

impl<R: Request> Replier<R> {
    /// Whether the requester may still be waiting.
    pub fn is_awaited(&self) -> bool {
        self.requester.is_waiting()
    }

    pub async fn reply(self, reply: &R::Reply) {
        self.requester.answer(codec::encode(reply).into());
    }
}
