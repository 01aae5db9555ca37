//! The commands that look after an installation.

mod dead;
mod feeds;
mod move_database;
mod notify;
mod readers;
mod tokens;

use anyhow::Result;
pub(super) use dead::Dead;
pub(super) use feeds::Feeds;
pub(super) use move_database::MoveDatabase;
pub(super) use notify::Notify;
pub(super) use readers::Readers;
use shinchaku_records::Status;
pub(super) use tokens::Tokens;

use crate::client::Api;
use crate::terminal::Terminal;
use crate::views;

pub(super) async fn status(api: &Api, terminal: &mut Terminal) -> Result<()> {
    terminal.show(&api.get::<Status>("/status").await?, views::health::status);
    Ok(())
}
