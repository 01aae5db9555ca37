//! `import` and `export`.

use std::path::PathBuf;

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use shinchaku_records::{Imported, SourceQuery};

use crate::client::Api;
use crate::commands::{examples, listing};
use crate::input;
use crate::terminal::text::{count, number};
use crate::terminal::{Column, Table, Terminal};

/// Add the sources of an OPML file or a list of URLs, without fetching them
#[derive(Args)]
#[command(after_help = examples(&["import subscriptions.opml", "import - < urls.txt"]))]
pub(crate) struct Import {
    /// The file, or - for standard input
    file: PathBuf,
}

/// A subscription list that has been read, so that no lock is held while its writer takes its time.
pub(crate) struct Subscriptions(Vec<u8>);

impl Import {
    pub(crate) fn read(self) -> Result<Subscriptions> {
        Ok(Subscriptions(input::read_start(&self.file, usize::MAX)?))
    }
}

impl Subscriptions {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let imported: Imported = api.call(Method::POST, "/import").file(self.0, None).record().await?;
        terminal.show(&imported, |terminal, Imported { added, existing, rejected }| {
            let (new, known) = (count(*added, "source", "sources"), number(*existing));
            terminal.line(format!("Added {new}; {known} already watched, {} rejected.", number(rejected.len() as u64)));
            let rows = rejected.iter().map(|line| [(&line.url).into(), (&line.cause).into()]);
            terminal.table(&Table::new([Column::Elastic(""), Column::Left("")], rows).indented());
            if *added > 0 {
                terminal.note("Nothing was fetched. `shinchaku poll` or a running server polls them.");
            }
        });
        Ok(())
    }
}

/// Print the sources as OPML
#[derive(Args)]
#[command(after_help = examples(&["export > subscriptions.opml"]))]
pub(crate) struct Export {}

impl Export {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        if terminal.wants_json() {
            return listing::print_json(&mut api.list("/sources", &SourceQuery::default())?, terminal).await;
        }
        terminal.document(&api.call(Method::GET, "/export").bytes().await?);
        Ok(())
    }
}
