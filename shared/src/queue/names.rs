//! The queues by name, and what travels on each.

use crate::codec::Versioned;
use crate::message::{
    Discovery, Document, Heartbeat, Inquiry, Job, LeaseReply, LeaseRequest, Parked, Receipts, RenderInquiry, RenderJob,
    Report,
};

crate::words! {
    /// A queue, by its name in RabbitMQ.
    pub enum QueueName {
        Jobs = "shinchaku.jobs",
        Documents = "shinchaku.documents",
        Reports = "shinchaku.reports",
        Receipts = "shinchaku.receipts",
        Leases = "shinchaku.leases",
        Inquiries = "shinchaku.inquiries",
        Heartbeats = "shinchaku.heartbeats",
        Dead = "shinchaku.dead",
        RenderJobs = "shinchaku.render-jobs",
        RenderInquiries = "shinchaku.render-inquiries",
    }
}

impl QueueName {
    /// Whether its messages must not be lost. Only those are written to disk, and parked when they fail.
    pub(super) fn is_durable(self) -> bool {
        matches!(
            self,
            QueueName::Jobs | QueueName::RenderJobs | QueueName::Documents | QueueName::Reports | QueueName::Dead
        )
    }
}

/// One value for each queue.
pub(super) struct PerQueue<T>(Vec<T>);

impl<T> PerQueue<T> {
    pub(super) fn new(make: impl FnMut(QueueName) -> T) -> Self {
        PerQueue(QueueName::ALL.iter().copied().map(make).collect())
    }
}

impl<T> std::ops::Index<QueueName> for PerQueue<T> {
    type Output = T;
    fn index(&self, queue_name: QueueName) -> &T {
        &self.0[queue_name as usize]
    }
}

/// Something that travels on a queue of its own.
pub trait Message: Versioned + Send + Sync + 'static {
    const QUEUE: QueueName;
}

/// A message that is answered. It expires, and is never parked.
pub trait Request: Message {
    type Reply: Versioned + Send + Sync + 'static;
}

macro_rules! queues {
    ($($message:ty => $queue_name:ident),+) => { $(impl Message for $message { const QUEUE: QueueName = QueueName::$queue_name; })+ };
}
queues!(Job => Jobs, Document => Documents, Report => Reports, Receipts => Receipts, LeaseRequest => Leases);
queues!(Inquiry => Inquiries, Heartbeat => Heartbeats, Parked => Dead);
queues!(RenderJob => RenderJobs, RenderInquiry => RenderInquiries);

impl Request for LeaseRequest {
    type Reply = LeaseReply;
}
impl Request for Inquiry {
    type Reply = Discovery;
}
impl Request for RenderInquiry {
    type Reply = Discovery;
}
