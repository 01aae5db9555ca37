//! The real programs, run as a person or an operator would run them.

mod api;
mod commands;
mod installation;
mod process;
mod programs;

pub use api::{Answer, client};
pub use commands::Output;
pub use installation::{Shinchaku, Way};
pub use process::Process;
pub use programs::command;
