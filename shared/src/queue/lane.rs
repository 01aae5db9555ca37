//! The queues by name, and what travels on each.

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

impl Lane {
    /// Whether its messages must not be lost. Only those are written to disk, and parked when they fail.
    pub(super) fn is_kept(self) -> bool {
        matches!(self, Lane::Jobs | Lane::Documents | Lane::Reports | Lane::Dead)
    }
}

/// One value for each lane.
pub(super) struct ByLane<T>(Vec<T>);

impl<T> ByLane<T> {
    pub(super) fn new(make: impl FnMut(Lane) -> T) -> Self {
        ByLane(Lane::ALL.iter().copied().map(make).collect())
    }
}

impl<T> std::ops::Index<Lane> for ByLane<T> {
    type Output = T;
    fn index(&self, lane: Lane) -> &T {
        &self.0[lane as usize]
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
