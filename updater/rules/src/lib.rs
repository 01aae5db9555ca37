//! What is new, when to poll and what was missed: pure functions, with no I/O and no clock.

pub mod article;
pub mod audit;
pub mod children;
pub mod clock;
pub mod filter;
pub mod folding;
pub mod gap;
pub mod identity;
pub mod ingest;
pub mod listing;
pub mod model;
pub mod novelty;
pub mod options;
pub mod query;
pub mod schedule;
pub mod search_index;
pub mod story;
pub mod validators;
pub mod websub;
pub mod why;
