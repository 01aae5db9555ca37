//! `discover`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use shinchaku_fetcher::Probe;
use shinchaku_records::{Discover, Discovery};
use shinchaku_shared::message::{Access, Effort, Inquiry, ReadAs};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;

use crate::client::running_server;
use crate::commands::examples;
use crate::error::Fault;
use crate::terminal::Terminal;
use crate::{input, views};

/// After this long, discovery answers with what it has.
const PATIENCE: Duration = Duration::from_secs(180);

/// List every way to watch a site, best first, and everything that was tried
#[derive(Args)]
#[command(after_help = examples(&["discover https://example.com/news/"]))]
pub(crate) struct DiscoverSite {
    /// A site, or one of its pages
    url: String,

    /// Have Chromium draw its pages
    #[arg(long)]
    render: bool,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    discovery: Discovery,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Fault>,
}

impl DiscoverSite {
    pub(crate) async fn run(self, settings: Arc<Settings>, terminal: &mut Terminal) -> Result<()> {
        let access = Access { render: self.render, ..input::access(&self.url)? };
        let discovery: Discovery = if let Some(api) = running_server(&settings).await? {
            api.post(
                "/discover",
                &Discover {
                    url: self.url,
                    allow_private: access.allow_private,
                    render: self.render,
                    ..Discover::default()
                },
            )
            .await?
        } else {
            let deadline = Time::now() + PATIENCE;
            let inquiry = Inquiry { access, kind: None, read_as: ReadAs::default(), effort: Effort::All, deadline };
            Probe::new(settings).discover(&inquiry).await.into()
        };
        let error = discovery.candidates.is_empty().then(|| {
            terminal.fail();
            Fault::new("not_found", "a way to watch this site was not found by these checks")
        });
        terminal.show(&Answer { discovery, error }, |terminal, Answer { discovery, error }| {
            for candidate in &discovery.candidates {
                views::discovery::candidate(terminal, candidate);
                terminal.line("");
            }
            terminal.table(&views::discovery::tried(&discovery.tried));
            error.iter().for_each(|fault| terminal.error(&fault.message));
        });
        Ok(())
    }
}
