//! The commands that get entries, read them, and tell why there are none.

mod entries;
mod history;
mod poll;
mod push;

pub(super) use entries::Entries;
pub(super) use history::{AskWhy, Log};
pub(super) use poll::{PollNow, await_polls};
pub(super) use push::Push;
