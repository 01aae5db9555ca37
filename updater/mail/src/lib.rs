//! Mail for push sources, over SMTP (RFC 5321) and LMTP (RFC 2033). It calls only the service.
//!
//! This is a last hop. It has no way to send mail, so it neither relays nor bounces: what it does not store, it refuses
//! while the sender is still connected.

mod command;
mod connection;
mod listen;
mod session;

pub use listen::{MailServer, listen};
