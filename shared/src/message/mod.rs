//! What the stages say to each other.
//!
//! These types are the wire format, where a field is known only by its position. A released field or variant is never
//! changed or moved. [`crate::codec`] says how to add one, and `versions` has the newest version of each type.

mod control;
mod evidence;
mod inquiry;
mod job;
mod reading;
mod report;
mod versions;

pub use control::{Heartbeat, LeaseReply, LeaseRequest, Parked, Role};
pub use evidence::{Doubt, DoubtReason, Lead, LeadKind};
pub use inquiry::{Candidate, Discovery, Effort, Inquiry, Preview, RenderInquiry, Tried, Via};
pub use job::{Access, Control, Job, JobKind, Kind, ReadAs, RenderJob, Ticket};
pub use reading::{Child, Enclosure, Hints, Item, LeftOut, MailHeaders, Reading, Skipped};
pub use report::{
    Document, Fetch, Finding, Receipt, Receipts, Remembered, Report, RobotsFile, RobotsVerdict, Validators, WarcRecord,
};
