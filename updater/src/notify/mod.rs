//! Notifications: writing messages in each service's format, and delivering them from the outbox.

mod compose;
mod courier;
mod recipient;
mod retry;
mod send;

pub(crate) use compose::{Notice, SourceLabel, compose};
pub(crate) use courier::Courier;
pub(crate) use recipient::{checked_address, shown};
pub(crate) use retry::{ParkedLetter, QUEUE};
pub(crate) use send::{checked_secret, send};
