//! What the stages say to each other.
//!
//! These types are the wire format (see [`crate::codec`]), where a field is known only by its position. Once released,
//! a type is never changed: a change is a new type under a new format version.

mod control;
mod inquiry;
mod job;
mod reading;
mod report;

pub use control::{Heartbeat, LeaseReply, LeaseRequest, Parked, Role};
pub use inquiry::{Candidate, Discovery, Effort, Inquiry, Preview, Tried, Via};
pub use job::{Access, Control, Job, Kind, ReadAs, Ticket};
pub use reading::{Child, Enclosure, Hints, Item, Reading, Skipped};
pub use report::{
    Document, Fetch, Finding, Receipt, Receipts, Remembered, Report, RobotsFile, RobotsVerdict, Validators,
};
