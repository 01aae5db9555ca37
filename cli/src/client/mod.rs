//! The API as commands see it, whether a server answers or this process does.

mod api;
mod events;
mod pipeline;
mod polls;
mod session;
mod transport;

pub(crate) use api::{Api, List, segment};
pub(crate) use events::Follower;
pub(crate) use pipeline::Pipeline;
pub(crate) use polls::{Awaited, Progress};
pub(crate) use session::{Holder, Need, claim, running_server, session};
