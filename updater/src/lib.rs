//! Owns the database: decides what is new, when to poll next and whom to tell. Serves the API and the console.
//!
//! `store` holds all SQL, `service` the use cases, `notify` the delivery of notifications, and `web` the routes,
//! which call only `service`.
//! The decisions themselves are pure functions, in the crate `shinchaku-rules`.

mod folder;
mod notify;
mod service;
mod store;
mod web;

pub use folder::{DataFolder, FolderLock};
pub use service::{Mode, Updater, move_database};
pub use web::{Listening, Unlimited};
