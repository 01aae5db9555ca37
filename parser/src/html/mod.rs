//! Publishers' HTML: made safe to show, or reduced to its text.

mod nesting;
mod sanitize;
mod text;
mod token;

pub(crate) use nesting::{flatten, too_deep};
pub(crate) use sanitize::sanitize;
pub use text::plain_text;
pub(crate) use text::{collapse, from_text, visible_text};
