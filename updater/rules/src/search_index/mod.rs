//! The search index, as pure functions: which grams a text has, and which entries may match a query.
//!
//! The index only rules entries out. Whatever it leaves is tried with the query itself, so a search gives exactly the
//! results of a scan, and a hash that two grams share costs time and nothing else.

mod grams;
mod plan;
mod segment;
#[cfg(test)]
mod tests;

pub use grams::Gram;
pub use plan::Plan;
pub use segment::{CURSORS_BUCKET, SegmentBuilder, cursors_at, places_of};

/// Raise it when grams, their hashes or the encoding change, so that stored indexes are built again.
pub const FORMAT: i64 = 1;
