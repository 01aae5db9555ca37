//! `reader`.

use anyhow::Result;
use clap::{Args, Subcommand};
use shinchaku_records::{Paging, Reader, Share, Sharing};

use crate::client::{Api, Need, segment};
use crate::commands::{examples, listing};
use crate::terminal::{Column, Table, Terminal};

/// Manage the people who read, and which sources they see
#[derive(Subcommand)]
#[command(after_help = examples(&["reader list", "reader share newsletters --with aki"]))]
pub(crate) enum Readers {
    /// List the readers; `token add --scope reader --name NAME` makes one
    #[command(after_help = examples(&["reader list"]))]
    List,
    /// Let readers see a source; they see the polled ones already
    #[command(after_help = examples(&["reader share newsletters", "reader share newsletters --with aki"]))]
    Share(SharingTarget),
    /// Hide a source from readers, and keep their marks
    #[command(after_help = examples(&["reader unshare 3", "reader unshare 3 --with aki"]))]
    Unshare(SharingTarget),
    /// Delete a reader's tokens, subscriptions, marks and stars
    #[command(after_help = examples(&["reader remove aki"]))]
    Remove {
        /// As `reader list` shows it
        name: String,
    },
}

#[derive(Args)]
pub(crate) struct SharingTarget {
    /// An id, a URL or a name
    source: String,
    /// One reader [default: all, those to come too]
    #[arg(long, value_name = "NAME")]
    with: Option<String>,
}

impl Readers {
    pub(crate) fn need(&self) -> Need {
        if matches!(self, Readers::List) { Need::Read } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Readers::List => {
                let empty = "There are no readers. `shinchaku token add --scope reader --name NAME` makes one.";
                listing::print(api.list("/readers", &Paging::default())?, terminal, table, empty).await?;
            }
            Readers::Share(target) => target.set(true, api, terminal).await?,
            Readers::Unshare(target) => target.set(false, api, terminal).await?,
            Readers::Remove { name } => {
                let removed: Reader = api.delete(&format!("/readers/{}", segment(&name))).await?;
                terminal.show(&removed, |terminal, removed| terminal.line(format!("Removed reader {}", removed.name)));
            }
        }
        Ok(())
    }
}

impl SharingTarget {
    async fn set(self, shared: bool, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let path = format!("/sources/{}/sharing", segment(&self.source));
        let sharing: Sharing = api.post(&path, &Share { shared, reader: self.with }).await?;
        terminal.show(&sharing, |terminal, sharing| {
            terminal.line(format!("Source {} is seen by {}", sharing.source, seen_by(sharing)));
        });
        Ok(())
    }
}

fn seen_by(sharing: &Sharing) -> String {
    match (sharing.everyone, &sharing.shared_with[..], &sharing.hidden_from[..]) {
        (true, _, []) => "all readers".into(),
        (true, _, names) => format!("all readers but {}", names.join(", ")),
        (false, [], _) => "no reader".into(),
        (false, names, _) => names.join(", "),
    }
}

fn table(readers: &[Reader]) -> Table {
    let rows = readers.iter().map(|Reader { name, tokens }| [name.into(), tokens.to_string().into()]);
    Table::new([Column::Elastic("NAME"), Column::Right("TOKENS")], rows)
}
