//! `dead`.

use anyhow::Result;
use clap::Subcommand;
use shinchaku_records::{DeadMessage, Paging, Replay, Replayed};
use shinchaku_shared::figures::size;

use crate::client::{Api, Need, segment};
use crate::commands::news::await_polls;
use crate::commands::{examples, listing};
use crate::error::{self, Fault};
use crate::terminal::{Column, Table, Terminal, Tone};
use crate::views::{self, cell};

/// Look at parked messages, and replay or drop them
#[derive(Subcommand)]
#[command(after_help = examples(&["dead list", "dead replay --all"]))]
pub(crate) enum Dead {
    /// List the messages that failed by themselves
    #[command(after_help = examples(&["dead list"]))]
    List,
    /// Show a parked message with its cause
    #[command(after_help = examples(&["dead show 7"]))]
    Show {
        /// As `dead list` shows it
        id: String,
    },
    /// Try parked messages again; doing so twice does no harm
    #[command(after_help = examples(&["dead replay 7 8", "dead replay --all"]))]
    Replay {
        /// As `dead list` shows them
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Replay every parked message
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Delete a parked message
    #[command(after_help = examples(&["dead drop 7"]))]
    Drop {
        /// As `dead list` shows it
        id: String,
    },
}

impl Dead {
    pub(crate) fn need(&self) -> Need {
        match self {
            Dead::List | Dead::Show { .. } => Need::Read,
            Dead::Replay { .. } => Need::Fetch,
            Dead::Drop { .. } => Need::Write,
        }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Dead::List => {
                listing::print(api.list("/dead", &Paging::default())?, terminal, table, "Nothing is parked.").await?
            }
            Dead::Show { id } => terminal.show(&api.get(&format!("/dead/{}", segment(&id))).await?, details),
            Dead::Replay { ids, all } => replay(api, terminal, Replay { ids, all }).await?,
            Dead::Drop { id } => {
                let dropped: DeadMessage = api.delete(&format!("/dead/{}", segment(&id))).await?;
                terminal.show(&dropped, |terminal, DeadMessage { id, summary, .. }| {
                    terminal.line(format!("Dropped message {id}: {summary}"));
                });
            }
        }
        Ok(())
    }
}

async fn replay(api: &Api, terminal: &mut Terminal, request: Replay) -> Result<()> {
    let Replayed { replayed, failed, polls } = api.post("/dead/replay", &request).await?;
    for message in &replayed {
        terminal.show(message, |terminal, DeadMessage { id, summary, .. }| {
            terminal.spans(&[Tone::Good.of("replayed  "), format!("{id}  {summary}").into()]);
        });
    }
    for DeadMessage { id, cause, .. } in &failed {
        let fault = Fault::new("parked", format!("message {id} failed again, and stays parked: {cause}"));
        error::report(&fault.into(), terminal);
    }
    if replayed.is_empty() && failed.is_empty() {
        terminal.note("Nothing is parked.");
    }
    await_polls(api, terminal, polls, |terminal, poll| {
        if !terminal.wants_json() {
            views::poll::show(terminal, poll);
        }
    })
    .await?;
    Ok(())
}

fn details(terminal: &mut Terminal, message: &DeadMessage) {
    terminal.spans(&[format!("Message {}: ", message.id).into(), Tone::Strong.of(&message.summary)]);
    terminal.table(&Table::fields([
        ("cause", Some(message.cause.clone())),
        ("stage", Some(message.stage.clone())),
        ("queue", Some(message.queue.clone())),
        ("source", message.source.map(|id| id.to_string())),
        ("poll", message.poll.map(|id| id.to_string())),
        ("attempts", Some(message.attempts.to_string())),
        ("parked", Some(message.at.plain())),
        ("size", Some(size(message.bytes))),
    ]));
}

fn table(messages: &[DeadMessage]) -> Table {
    use Column::{Elastic, Left, Right};
    let rows = messages.iter().map(|DeadMessage { id, at, queue, source, attempts, cause, .. }| {
        [id.into(), at.plain().into(), queue.into(), cell(*source), cell(Some(attempts)), cause.into()]
    });
    Table::new([Right("ID"), Left("PARKED"), Left("QUEUE"), Right("SOURCE"), Right("TRIES"), Elastic("CAUSE")], rows)
}
