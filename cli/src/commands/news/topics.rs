//! `topic`.

use anyhow::Result;
use clap::Subcommand;
use shinchaku_records::{Paging, SavedTopic};

use crate::client::{Api, Need, segment};
use crate::commands::{examples, listing};
use crate::terminal::{Column, Table, Terminal, Tone};

/// Name a query, for a section of the report, `entries --topic` and notifications
#[derive(Subcommand)]
#[command(after_help = examples(&["topic add Beer 'ビール OR ale OR lager'", "topic list"]))]
pub(crate) enum Topics {
    /// Add a topic, or replace its query
    #[command(after_help = examples(&["topic add Recalls '(recall OR 回収) -title:drill'"]))]
    Add {
        /// The heading of its section in the report
        name: String,

        /// Words that must all match, OR, -word, "a phrase", parentheses, title:, link:, author: and /a regex/
        #[arg(allow_hyphen_values = true)]
        query: String,
    },
    /// List the topics, in the order of the report
    #[command(after_help = examples(&["topic list"]))]
    List,
    /// Remove a topic; its entries stay
    #[command(after_help = examples(&["topic remove Recalls"]))]
    Remove {
        /// As `topic list` shows it
        name: String,
    },
}

impl Topics {
    pub(crate) fn need(&self) -> Need {
        if matches!(self, Topics::List) { Need::Read } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Topics::Add { name, query } => {
                let topic: SavedTopic = api.post("/topics", &SavedTopic { name, query }).await?;
                terminal.show(&topic, |terminal, topic| {
                    terminal.spans(&[
                        "Topic ".into(),
                        Tone::Strong.of(&topic.name),
                        format!(": {}", topic.query).into(),
                    ]);
                });
            }
            Topics::List => {
                let empty = "There are no topics. `shinchaku topic add NAME QUERY` makes one.";
                listing::print(api.list("/topics", &Paging::default())?, terminal, table, empty).await?;
            }
            Topics::Remove { name } => {
                let removed: SavedTopic = api.delete(&format!("/topics/{}", segment(&name))).await?;
                terminal.show(&removed, |terminal, topic| terminal.line(format!("Removed the topic {}", topic.name)));
            }
        }
        Ok(())
    }
}

fn table(topics: &[SavedTopic]) -> Table {
    let rows = topics.iter().map(|topic| [Tone::Strong.of(&topic.name), (&topic.query).into()]);
    Table::new([Column::Left("NAME"), Column::Left("QUERY")], rows)
}
