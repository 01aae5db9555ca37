//! Answering requests.

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use tokio_util::sync::DropGuard;

use super::Request;
use super::tray::Tray;
use crate::codec;

/// How many requests may wait in memory for someone to take them.
const WAITING: usize = 1024;

/// An encoded request, and the way back to its asker.
pub(super) struct Question {
    pub(super) payload: Bytes,
    pub(super) asker: Box<dyn Asker>,
}

/// Dropping this unanswered tells the asker that no answer will come.
pub(super) trait Asker: Send + Sync {
    fn is_waiting(&self) -> bool;
    fn answer(self: Box<Self>, payload: Bytes);
}

impl Tray<Question> {
    /// When the tray is full, the oldest request, which is the likeliest to have expired, goes unanswered.
    pub(super) fn pose(&self, question: Question) {
        if self.len() >= WAITING {
            self.try_take();
        }
        self.put_last(question);
    }
}

/// A consumer of requests.
pub struct Requests<R> {
    tray: Arc<Tray<Question>>,
    /// Stops whatever fills the tray.
    _supply: Option<DropGuard>,
    request: PhantomData<fn() -> R>,
}

impl<R: Request> Requests<R> {
    pub(super) fn new(tray: Arc<Tray<Question>>, supply: Option<DropGuard>) -> Self {
        Requests { tray, _supply: supply, request: PhantomData }
    }

    /// Waits for the next request that has not expired. Cancel-safe.
    pub async fn next(&mut self) -> (R, Replier<R>) {
        loop {
            let Question { payload, asker } = self.tray.take().await;
            match codec::decode(&payload) {
                Ok(request) if asker.is_waiting() => return (request, Replier { asker, request: PhantomData }),
                Ok(_) => {}
                Err(error) => tracing::warn!("a request from {} goes unanswered: {error}", R::LANE),
            }
        }
    }
}

/// The way back to an asker. Dropping it tells the asker that no answer will come.
pub struct Replier<R> {
    asker: Box<dyn Asker>,
    request: PhantomData<fn() -> R>,
}

impl<R: Request> Replier<R> {
    /// Whether the asker may still be waiting.
    pub fn is_awaited(&self) -> bool {
        self.asker.is_waiting()
    }

    pub async fn reply(self, reply: &R::Reply) {
        self.asker.answer(codec::encode(reply).into());
    }
}
