//! `add`.

use anyhow::Result;
use axum::http::{Method, StatusCode};
use clap::Args;
use serde_json::{Map, Value};
use shinchaku_records::{Entry, EntryQuery, Page, Preview, Source};

use super::options::SourceOptions;
use crate::client::{Api, Need};
use crate::commands::examples;
use crate::commands::news::{await_articles, await_polls, tell_of_articles};
use crate::error::Fault;
use crate::terminal::Terminal;
use crate::{input, views};

/// Find the best way to watch a URL, add it, and poll it once
#[derive(Args)]
#[command(after_help = examples(&[
    "add https://example.com/news/",
    "add https://example.com/feed.xml --tag beer --include IPA",
    "add https://example.com/press/ --kind page --select 'ul.press li' --time-zone Asia/Tokyo",
    "add newsletters --kind push",
]))]
pub(crate) struct Add {
    /// A site, page, feed or sitemap; for `--kind push`, a name
    url: String,

    #[command(flatten)]
    options: SourceOptions,

    /// Add it as it is, without discovery and without a first poll
    #[arg(long)]
    no_fetch: bool,
}

impl Add {
    fn is_push(&self) -> bool {
        self.options.kind.as_deref() == Some("push")
    }

    pub(crate) fn need(&self) -> Need {
        if self.no_fetch || self.is_push() { Need::Write } else { Need::Fetch }
    }

    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        if self.options.ignore_robots.as_deref().is_some_and(|reason| reason.trim().is_empty()) {
            return Err(Fault::invalid("--ignore-robots needs a reason, which goes on every poll record").into());
        }
        let mut fields = self.options.patch()?;
        fields.retain(|_, value| !value.is_null());
        fields.insert("no_fetch".into(), self.no_fetch.into());
        let (added, mut source) = if self.is_push() {
            fields.entry("name").or_insert(self.url.into());
            create(api, fields).await?
        } else {
            watch(api, &self.url, fields).await?
        };
        if let Some(poll) = source.pending_poll {
            await_polls(api, terminal, vec![poll], |_, _| {}).await?;
            source = Source { choice: source.choice, ..api.get(&format!("/sources/{}", source.id)).await? };
        }
        tell_of_articles(terminal, &source);
        if source.options.full_text && !self.no_fetch {
            await_articles(api, terminal).await?;
        }
        if terminal.wants_json() {
            terminal.json(&source);
            return Ok(());
        }
        show_found(api, terminal, added, &source).await
    }
}

/// Shows how a source is watched, its last poll, and its first rows.
pub(crate) async fn show_found(api: &Api, terminal: &mut Terminal, added: bool, source: &Source) -> Result<()> {
    let rows = sample(api, source).await?;
    views::source::headline(terminal, if added { "Added" } else { "Already watching" }, source);
    views::source::details(terminal, source);
    if let Some(poll) = &source.last_poll {
        terminal.line("");
        views::poll::show(terminal, poll);
        terminal.table(&views::entry::rows(&rows));
    }
    Ok(())
}

/// Adds a URL that a person has typed. The flag is false if it was watched already.
pub(crate) async fn watch(api: &Api, url: &str, mut fields: Map<String, Value>) -> Result<(bool, Source)> {
    fields.extend([("url".into(), url.into()), ("allow_private".into(), input::is_private(url).into())]);
    if let Some(zone) = shinchaku_shared::time::or_local_zone(None) {
        fields.entry("time_zone").or_insert(zone.into());
    }
    create(api, fields).await
}

async fn create(api: &Api, fields: Map<String, Value>) -> Result<(bool, Source)> {
    let (status, source) = api.call(Method::POST, "/sources").json(&fields).answer().await?;
    Ok((status == StatusCode::CREATED, source))
}

async fn sample(api: &Api, source: &Source) -> Result<Vec<Preview>> {
    let query = EntryQuery {
        source: Some(source.id.to_string()),
        limit: Some(views::discovery::SAMPLE as u32),
        newest_first: true,
        ..EntryQuery::default()
    };
    let page: Page<Entry> = api.query("/entries", &query).await?;
    Ok(page.items.iter().map(views::entry::preview).collect())
}
