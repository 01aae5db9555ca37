//! `import` and `export`.

use std::path::PathBuf;

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use shinchaku_records::{ImportQuery, Imported, RobotsOverride, SourceQuery};
use shinchaku_shared::figures::{count, number};
use shinchaku_shared::time;

use super::{blank_or, discover_all};
use crate::client::{Api, Need};
use crate::commands::{examples, listing};
use crate::input;
use crate::terminal::{Column, Table, Terminal, Tone};

/// Add the sources of an OPML file, a list of URLs or a table; nothing is fetched without --discover
#[derive(Args)]
#[command(after_help = examples(&["import subscriptions.opml", "import --discover front-pages.csv --tag makers", "import - < urls.txt"]))]
pub(crate) struct Import {
    /// The file, or - for standard input
    file: PathBuf,

    /// Do what `add` does for each address: find the best way to watch it, and poll it once
    #[arg(long)]
    discover: bool,

    /// A tag for each source, beside those that the file gives it
    #[arg(long)]
    tag: Option<String>,

    /// The zone of dates that name none [default: SHINCHAKU_TIME_ZONE, or UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, value_parser = blank_or(time::zone))]
    time_zone: Option<String>,

    /// Obey robots.txt for every source, even where the file says to ignore it
    #[arg(long)]
    no_overrides: bool,
}

/// A subscription list that has been read, so that no lock is held while its writer takes its time.
pub(crate) struct Subscriptions {
    file: Vec<u8>,
    query: ImportQuery,
    discover: bool,
}

impl Import {
    pub(crate) fn read(self) -> Result<Subscriptions> {
        let time_zone = time::or_local_zone(self.time_zone);
        let query = ImportQuery { no_overrides: self.no_overrides, tag: self.tag, time_zone };
        Ok(Subscriptions { file: input::read_start(&self.file, usize::MAX)?, query, discover: self.discover })
    }
}

impl Subscriptions {
    pub(crate) fn need(&self) -> Need {
        if self.discover { Need::Fetch } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        if self.discover {
            let imported = discover_all::run(api, terminal, self.file, &self.query).await?;
            if !terminal.wants_json() {
                show_overrides(terminal, &imported.robots_overrides);
            }
            return Ok(());
        }
        let route = format!("/import?{}", serde_urlencoded::to_string(&self.query)?);
        let imported: Imported = api.call(Method::POST, &route).file(self.file, None).record().await?;
        terminal.show(&imported, |terminal, Imported { added, existing, rejected, robots_overrides }| {
            let (new, known) = (count(*added, "source", "sources"), number(*existing));
            terminal.line(format!("Added {new}; {known} already watched, {} rejected.", number(rejected.len() as u64)));
            let rows = rejected.iter().map(|line| [(&line.url).into(), (&line.cause).into()]);
            terminal.table(&Table::new([Column::Elastic(""), Column::Left("")], rows).indented());
            show_overrides(terminal, robots_overrides);
            if *added > 0 {
                terminal.note("Nothing was fetched. `shinchaku poll` or a running server polls them.");
            }
        });
        Ok(())
    }
}

fn show_overrides(terminal: &mut Terminal, overrides: &[RobotsOverride]) {
    let Some(first) = overrides.first() else { return };
    terminal.line(Tone::Doubt.of(match first.dropped {
        true => "The file switches robots.txt off for these. That was dropped:",
        false => "The file switches robots.txt off for these; `shinchaku edit SOURCE --ignore-robots ''` undoes that:",
    }));
    let rows = overrides.iter().map(|line| [(&line.url).into(), (&line.reason).into()]);
    terminal.table(&Table::new([Column::Left(""), Column::Elastic("")], rows).indented());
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
