//! `token`.

use anyhow::Result;
use clap::Subcommand;
use shinchaku_records::{NewToken, Paging, Scope, Token};

use crate::client::{Api, Need, segment};
use crate::commands::{examples, listing};
use crate::terminal::{Column, Table, Terminal};
use crate::views::cell;

/// Manage tokens with narrower rights than the admin's
#[derive(Subcommand)]
#[command(after_help = examples(&["token add --scope read --name dashboard", "token list"]))]
pub(crate) enum Tokens {
    /// Make a token, and print it this once
    #[command(after_help = examples(&["token add --scope read", "token add --scope push --source newsletters", "token add --scope reader --name aki --may-subscribe"]))]
    Add {
        /// What it may do: read, push to one source, crawl, or read and mark as a reader
        #[arg(long, value_parser = one_of!(Scope::ALL, Scope))]
        scope: Scope,
        /// The source that it may push to: an id, a URL or a name
        #[arg(long, required_if_eq("scope", "push"))]
        source: Option<String>,
        /// What it is for; tokens with the scope reader and one name are one reader
        #[arg(long, required_if_eq("scope", "reader"))]
        name: Option<String>,
        /// Let the reader add sources
        #[arg(long)]
        may_subscribe: bool,
    },
    /// List the tokens, without their secrets
    #[command(after_help = examples(&["token list"]))]
    List,
    /// Make a token worthless
    #[command(after_help = examples(&["token revoke 2"]))]
    Revoke {
        /// As `token list` shows it
        id: String,
    },
}

impl Tokens {
    pub(crate) fn need(&self) -> Need {
        if matches!(self, Tokens::List) { Need::Read } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        match self {
            Tokens::Add { scope, source, name, may_subscribe } => {
                let made: Token = api.post("/tokens", &NewToken { scope, name, source, may_subscribe }).await?;
                terminal.show(&made, |terminal, made| {
                    terminal.note(format!("Made {scope} token {}. Only its hash is kept, so copy it now:", made.id));
                    terminal.line(cell(made.token.as_ref()));
                });
            }
            Tokens::List => {
                let empty = "There is only the admin token. `shinchaku token add --scope read` makes another.";
                listing::print(api.list("/tokens", &Paging::default())?, terminal, table, empty).await?;
            }
            Tokens::Revoke { id } => {
                let revoked: Token = api.delete(&format!("/tokens/{}", segment(&id))).await?;
                terminal.show(&revoked, |terminal, revoked| terminal.line(format!("Revoked token {}", revoked.id)));
            }
        }
        Ok(())
    }
}

fn table(tokens: &[Token]) -> Table {
    use Column::{Elastic, Left, Right};
    let rows = tokens.iter().map(|Token { id, name, scope, source, created, .. }| {
        [id.into(), cell(name.as_ref()), scope.as_str().into(), cell(*source), created.plain().into()]
    });
    Table::new([Right("ID"), Elastic("NAME"), Left("SCOPE"), Right("SOURCE"), Left("MADE")], rows)
}
