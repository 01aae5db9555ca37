//! The report: gathering a period's news by topic, writing it for people, and deciding when the next one is due.
//!
//! Nothing here does I/O. [`Gathering`] makes the record, [`Document`] puts it into one language's words, and each
//! format only lays those words out.

mod document;
mod formats;
mod gather;
mod schedule;
pub mod spreadsheet;
#[cfg(test)]
mod tests;
pub mod wording;

pub use document::{Document, Item, Part};
pub use gather::{Gathering, drop_text};
pub use schedule::DailyTime;
