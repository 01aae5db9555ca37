//! The commands that get entries, read them, and tell why there are none.

mod articles;
mod audit;
mod entries;
mod history;
mod poll;
mod push;
mod report;
mod skipped;
mod topics;

pub(super) use articles::{await_articles, tell_of_articles};
pub(super) use audit::AuditNow;
pub(super) use entries::Entries;
pub(super) use history::{AskWhy, Log};
pub(super) use poll::{PollNow, await_polls};
pub(super) use push::Push;
pub(super) use report::WriteReport;
pub(super) use skipped::Skipped;
pub(super) use topics::Topics;
