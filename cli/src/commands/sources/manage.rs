//! `edit`, `remove`, `pause`, `resume` and `sources`.

use anyhow::Result;
use clap::Args;
use serde_json::json;
use shinchaku_records::{Source, SourceQuery};
use shinchaku_shared::figures::count;

use super::options::SourceOptions;
use crate::client::{Api, Need};
use crate::commands::news::{await_articles, tell_of_articles};
use crate::commands::{examples, listing};
use crate::error::Fault;
use crate::terminal::Terminal;
use crate::{input, views};

#[derive(Args)]
pub(crate) struct Named {
    /// An id, a URL or a name
    pub(super) source: String,
}

/// Change a source's address or options
///
/// A repeatable option replaces the whole list, and an empty value clears an option. With no option, shows the source.
#[derive(Args)]
#[command(after_help = examples(&["edit 3 --every 2h --tag beer --tag japan", "edit 3 --include '' --control=false"]))]
pub(crate) struct Edit {
    #[command(flatten)]
    named: Named,

    /// Its new address
    #[arg(long)]
    url: Option<String>,

    /// Give a push source a new mail address, and refuse mail to the old one
    #[arg(long)]
    new_mail_address: bool,

    #[command(flatten)]
    options: SourceOptions,
}

impl Edit {
    pub(crate) fn need(&self) -> Need {
        if self.options.asks_for_articles() { Need::Fetch } else { Need::Write }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let mut patch = self.options.patch()?;
        if let Some(url) = self.url {
            patch.extend([("allow_private".into(), input::is_private(&url).into()), ("url".into(), url.into())]);
        }
        let source = api.source(&self.named.source).await?;
        let (done, source) = match patch.is_empty() {
            true => ("Nothing to change for", source),
            false => ("Changed", api.patch(&source, &patch).await?),
        };
        let (done, source): (_, Source) = match self.new_mail_address {
            true => ("Changed", api.post(&format!("/sources/{}/mail-address", source.id), &json!({})).await?),
            false => (done, source),
        };
        if self.options.asks_for_articles() {
            tell_of_articles(terminal, &source);
            await_articles(api, terminal).await?;
        }
        terminal.show(&source, |terminal, source| {
            views::source::headline(terminal, done, source);
            views::source::details(terminal, source);
        });
        Ok(())
    }
}

/// Delete a source and its entries
#[derive(Args)]
#[command(after_help = examples(&["remove 3", "remove https://example.com/feed.xml --yes"]))]
pub(crate) struct Remove {
    #[command(flatten)]
    named: Named,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Remove {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let source = api.source(&self.named.source).await?;
        let question = format!("Delete {} and its {}?", source.label(), count(source.entries, "entry", "entries"));
        if !self.yes && terminal.confirm(&question).await == Some(false) {
            return Err(Fault::new("declined", "nothing was removed").into());
        }
        let removed: Source = api.delete(&format!("/sources/{}", source.id)).await?;
        terminal.show(&removed, |terminal, removed| views::source::headline(terminal, "Removed", removed));
        Ok(())
    }
}

pub(crate) struct SetPaused {
    named: Named,
    paused: bool,
}

impl Named {
    pub(crate) fn paused(self, paused: bool) -> SetPaused {
        SetPaused { named: self, paused }
    }
}

impl SetPaused {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let source = api.patch(&api.source(&self.named.source).await?, &json!({ "paused": self.paused })).await?;
        let done = if self.paused { "Paused" } else { "Resumed" };
        terminal.show(&source, |terminal, source| views::source::headline(terminal, done, source));
        Ok(())
    }
}

/// List the sources
#[derive(Args)]
#[command(after_help = examples(&["sources", "sources --tag beer --json"]))]
pub(crate) struct Sources {
    /// Only those with this tag
    #[arg(long)]
    tag: Option<String>,
}

impl Sources {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let empty = match self.tag {
            Some(_) => "No source has that tag.",
            None => "No sources yet. `shinchaku add URL` adds one.",
        };
        let list = api.list("/sources", &SourceQuery { tag: self.tag, ..SourceQuery::default() })?;
        listing::print(list, terminal, views::source::table, empty).await
    }
}
