//! The commands that decide what is watched.

mod add;
mod discover_all;
mod manage;
mod options;
mod repair;
mod subscriptions;

pub(super) use add::{Add, show_found, watch};
pub(super) use manage::{Edit, Named, Remove, Sources};
pub(super) use options::blank_or;
pub(super) use repair::RepairSource;
pub(super) use subscriptions::{Export, Import};
