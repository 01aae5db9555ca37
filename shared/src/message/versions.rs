//! The newest format version of each type of message.
//!
//! A type's version rises when it, or a type within it, gains a field or a variant. The other types stay as they are.

use super::{
    Discovery, Document, Heartbeat, Inquiry, Job, LeaseReply, LeaseRequest, Parked, Receipts, RenderInquiry, RenderJob,
    Report,
};
use crate::codec::Versioned;

macro_rules! versions {
    ($($message:ty => $version:literal,)+) => { $(impl Versioned for $message { const VERSION: u8 = $version; })+ };
}

versions! {
    LeaseRequest => 1,
    LeaseReply => 2,
    Job => 2,
    RenderJob => 2,
    Document => 2,
    Report => 2,
    Receipts => 1,
    Inquiry => 2,
    RenderInquiry => 2,
    Discovery => 2,
    Heartbeat => 2,
    Parked => 1,
}
