//! Talks to watched sites: robots.txt, politeness, conditional GET, the body hash, and discovery.
//!
//! [`run`] is the stage. [`Probe`] makes the same requests for commands that store nothing.

mod body_hash;
mod cache;
mod control;
mod discovery;
mod poll;
mod probe;
mod render;
mod stage;
mod warc;
mod web;

pub use cache::Cache;
pub use probe::{Archived, Fetched, Probe};
pub use stage::run;

/// Locks data that stays valid even if a holder of the lock panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
