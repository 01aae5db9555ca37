//! Notifications: writing messages in each service's format, and delivering them from the outbox.

mod compose;
mod dispatcher;
mod recipient;
mod retry;
mod send;

pub use compose::{Notice, SourceLabel, compose};
pub use dispatcher::Dispatcher;
pub use recipient::{checked_address, shown};
pub use retry::{ParkedMessage, QUEUE};
pub use send::{Undelivered, check_push_keys, checked_secret, new_vapid_key, send, vapid_public_key};
