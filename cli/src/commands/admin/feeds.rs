//! `feed`.

use anyhow::Result;
use clap::Subcommand;
use shinchaku_records::{Feed, NewFeed, Paging};

use crate::client::{Api, Need, segment};
use crate::commands::{examples, listing};
use crate::terminal::{Column, Table, Terminal, Tone};

/// Offer a source, a tag or a search as a feed that any feed reader can follow
#[derive(Subcommand)]
#[command(after_help = examples(&["feed add --source 3", "feed list"]))]
pub(crate) enum Feeds {
    /// Make a feed, and show its addresses
    #[command(after_help = examples(&["feed add --source 3", "feed add --tag beer --search 'pale ale'"]))]
    Add {
        /// Only this source, with its pushed entries: an id, a URL or a name
        #[arg(long)]
        source: Option<String>,

        /// Only sources with this tag
        #[arg(long)]
        tag: Option<String>,

        /// Only entries with all of these words
        #[arg(long, value_name = "WORDS")]
        search: Option<String>,

        /// Only entries that match this query
        #[arg(long, value_name = "Q", allow_hyphen_values = true)]
        query: Option<String>,

        /// Only entries of this topic
        #[arg(long, value_name = "NAME")]
        topic: Option<String>,
    },
    /// List the feeds, with their addresses
    #[command(after_help = examples(&["feed list"]))]
    List,
    /// Remove a feed, so that its addresses stop working
    #[command(after_help = examples(&["feed remove 1"]))]
    Remove {
        /// As `feed list` shows it
        id: String,
    },
}

impl Feeds {
    pub(crate) fn need(&self) -> Need {
        if matches!(self, Feeds::List) { Need::Read } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Feeds::Add { source, tag, search, query, topic } => {
                let feed: Feed = api.post("/feeds", &NewFeed { source, tag, search, query, topic }).await?;
                terminal.show(&feed, |terminal, feed| {
                    terminal.spans(&[Tone::Strong.of(&feed.title), Tone::Faint.of(format!(" (feed {})", feed.id))]);
                    terminal.line(format!("Atom       {}", feed.atom));
                    terminal.line(format!("JSON Feed  {}", feed.json));
                    terminal.note("Whoever has an address can read the feed, as long as a server runs.");
                });
            }
            Feeds::List => {
                let empty = "There are no feeds. `shinchaku feed add --source SOURCE` makes one.";
                listing::print(api.list("/feeds", &Paging::default())?, terminal, table, empty).await?;
            }
            Feeds::Remove { id } => {
                let removed: Feed = api.delete(&format!("/feeds/{}", segment(&id))).await?;
                terminal.show(&removed, |terminal, feed| terminal.line(format!("Removed the feed of {}", feed.title)));
            }
        }
        Ok(())
    }
}

fn table(feeds: &[Feed]) -> Table {
    let rows = feeds.iter().map(|feed| [(&feed.id).into(), (&feed.title).into(), (&feed.atom).into()]);
    Table::new([Column::Right("ID"), Column::Elastic("OF"), Column::Left("ATOM")], rows)
}
