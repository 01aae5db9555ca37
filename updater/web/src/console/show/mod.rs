//! Records in the form in which templates show them.

mod action;
mod chart;
mod entries;
mod figures;
mod text;

pub(super) use action::Action;
pub(super) use chart::{Chart, percent};
pub(super) use entries::EntryList;
pub(super) use figures::{Count, Moment};
pub(super) use text::Text;
