//! `move-database`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use shinchaku_shared::figures::number;
use shinchaku_shared::settings::Settings;
use shinchaku_updater::DataFolder;

use crate::client::{Holder, claim};
use crate::commands::examples;
use crate::error::Fault;
use crate::terminal::{Column, Table, Terminal};

/// Copy the SQLite database into an empty PostgreSQL one, with its entries and cursors
#[derive(Args)]
#[command(after_help = examples(&["move-database postgres://shinchaku:password@localhost/shinchaku"]))]
pub(crate) struct MoveDatabase {
    /// The new database, as postgres://…
    url: String,
}

impl MoveDatabase {
    pub(crate) async fn run(self, settings: &Settings, terminal: &mut Terminal) -> Result<()> {
        let folder = DataFolder::open(settings).map_err(Fault::unavailable)?;
        let _lock = match claim(&folder, terminal).await? {
            Holder::Us(lock) => lock,
            Holder::Server(server) => {
                return Err(
                    Fault::unavailable(format!("the server at {server} is using the database; stop it first")).into()
                );
            }
        };
        let tables =
            shinchaku_updater::move_database(settings, &folder, &self.url).await.map_err(Fault::unavailable)?;
        terminal.show(&json!({ "rows": tables.iter().cloned().collect::<BTreeMap<_, _>>() }), |terminal, _| {
            let rows = tables.iter().map(|(table, rows)| [table.into(), number(*rows).into()]);
            terminal.table(&Table::new([Column::Left("TABLE"), Column::Right("ROWS")], rows));
            terminal.note("Copied. Set SHINCHAKU_DATABASE_URL to the new database; the old one was left as it is.");
        });
        Ok(())
    }
}
