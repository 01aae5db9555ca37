//! An entry that is to be written.

use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::Item;

use crate::identity::{Change, Identity};

/// An item on its way into the table, as a new entry or over an old one.
#[derive(Debug)]
pub struct EntryWrite<'a> {
    pub source: SourceId,
    pub item: &'a Item,
    pub identity: Identity,
    pub change: Change,
    pub matched: bool,
    /// Whether the filter hid the stored entry. An edit that makes it pass is announced as a new entry.
    pub was_hidden: bool,
    /// Whether a new entry was there before the source was watched, and so is no news.
    pub initial: bool,
    /// Whether it was pushed with a token. An edit can set this, but never clears it.
    pub private: bool,
}
