//! What is new, when to poll and what was missed: pure functions, with no I/O and no clock.

pub mod children;
pub mod filter;
pub mod gap;
pub mod identity;
pub mod schedule;
pub mod why;
