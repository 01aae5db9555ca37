//! What is new, when to poll and what was missed: pure functions, with no I/O and no clock.

pub mod schedule;
