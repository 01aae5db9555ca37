//! The queues between the stages: bounded channels in one process, RabbitMQ in a cluster.

use std::marker::PhantomData;
use std::time::Duration;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::message::{
    Discovery, Document, Heartbeat, Inquiry, Job, LeaseReply, LeaseRequest, Parked, Receipts, Report,
};

crate::words! {
    /// A queue, by its name in RabbitMQ.
    pub enum Lane {
        Jobs = "shinchaku.jobs",
        Documents = "shinchaku.documents",
        Reports = "shinchaku.reports",
        Receipts = "shinchaku.receipts",
        Leases = "shinchaku.leases",
        Inquiries = "shinchaku.inquiries",
        Heartbeats = "shinchaku.heartbeats",
        Dead = "shinchaku.dead",
    }
}

/// Something that travels on a queue of its own.
pub trait Message: Serialize + DeserializeOwned + Send + Sync + 'static {
    const LANE: Lane;
}

/// A message that is answered. It expires, and is never parked.
pub trait Request: Message {
    type Reply: Serialize + DeserializeOwned + Send + Sync + 'static;
}

macro_rules! lanes {
    ($($message:ty => $lane:ident),+) => { $(impl Message for $message { const LANE: Lane = Lane::$lane; })+ };
}
lanes!(Job => Jobs, Document => Documents, Report => Reports, Receipts => Receipts, LeaseRequest => Leases);
lanes!(Inquiry => Inquiries, Heartbeat => Heartbeats, Parked => Dead);

impl Request for LeaseRequest {
    type Reply = LeaseReply;
}
impl Request for Inquiry {
    type Reply = Discovery;
}

/// A message does not fit the queue, even compressed.
#[derive(Debug, thiserror::Error)]
#[error("compressed, it is {bytes} bytes, and the queue takes at most {limit}")]
pub struct TooLarge {
    pub bytes: usize,
    pub limit: usize,
}

/// Nobody answered a request in time.
#[derive(Debug, thiserror::Error)]
#[error("no answer came in time")]
pub struct NoAnswer;

#[derive(Clone)]
pub struct Queue;

impl Queue {
    pub fn in_process() -> Queue {
        Queue
    }

    /// Returns once the queue has confirmed the message. Waits through an outage, and while the queue is full.
    /// Confirms are pipelined over the calls that run at the same time.
    pub async fn send<M: Message>(&self, _message: &M) -> Result<(), TooLarge> {
        todo!()
    }

    /// As [`Queue::send`], for the payload of a parked message.
    pub async fn resend(&self, _lane: Lane, _payload: Bytes) -> Result<(), TooLarge> {
        todo!()
    }

    /// Sends a message that may be lost (receipts, heartbeats). Never waits.
    pub fn offer<M: Message>(&self, _message: &M) {
        todo!()
    }

    /// Takes messages, with at most `prefetch` of them, and a bounded number of bytes, unacknowledged.
    pub fn inbox<M: Message>(&self, _prefetch: u16) -> Inbox<M> {
        todo!()
    }

    pub async fn ask<R: Request>(&self, _request: &R, _within: Duration) -> Result<R::Reply, NoAnswer> {
        todo!()
    }

    pub fn requests<R: Request>(&self) -> Requests<R> {
        todo!()
    }

    /// How many messages wait on a queue; `None` while it cannot be reached.
    pub async fn depth(&self, _lane: Lane) -> Option<u64> {
        todo!()
    }

    /// Why the queue cannot be reached just now, if it cannot.
    pub fn trouble(&self) -> Option<String> {
        todo!()
    }
}

/// A consumer. What cannot be decoded is parked, and never seen here.
pub struct Inbox<M>(PhantomData<M>);

impl<M: Message> Inbox<M> {
    /// Waits for the next message, through outages. Cancel-safe.
    pub async fn next(&mut self) -> (M, Ack) {
        todo!()
    }

    /// The next message, if one is here already.
    pub fn try_next(&mut self) -> Option<(M, Ack)> {
        todo!()
    }
}

/// The duty to say how a message ended. Dropping it unsaid, as a panic does, counts as a failure.
pub struct Ack;

impl Ack {
    /// The size of the message.
    pub fn bytes(&self) -> usize {
        todo!()
    }

    /// The next hop is confirmed, or the transaction committed.
    pub async fn done(self) {
        todo!()
    }

    /// The message failed by itself. It is tried a few more times, then parked with this cause.
    pub async fn failed(self, _cause: String) {
        todo!()
    }

    /// The worker is stopping before it could do the work. The message goes back, and spends no attempt.
    pub async fn release(self) {
        todo!()
    }
}

pub struct Requests<R>(PhantomData<R>);

impl<R: Request> Requests<R> {
    /// Waits for the next request that has not expired. Cancel-safe.
    pub async fn next(&mut self) -> (R, Replier<R>) {
        todo!()
    }
}

pub struct Replier<R>(PhantomData<R>);

impl<R: Request> Replier<R> {
    /// Whether the asker may still be waiting.
    pub fn is_awaited(&self) -> bool {
        todo!()
    }

    pub async fn reply(self, _reply: &R::Reply) {
        todo!()
    }
}
