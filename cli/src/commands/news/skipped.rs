//! `skipped`.

use anyhow::Result;
use clap::Args;
use shinchaku_records::{SkipReason, SkippedQuery, SkippedUrl};

use super::history::robots_files;
use crate::client::Api;
use crate::commands::{examples, listing};
use crate::terminal::{Column, Table, Terminal};

/// List the URLs that were left out of a source or have left its sitemaps, with why and when
#[derive(Args)]
#[command(after_help = examples(&["skipped 3", "skipped 3 https://example.com/private/report.pdf"]))]
pub(crate) struct Skipped {
    /// An id, a URL or a name
    source: String,

    /// Only this URL, with the robots.txt that decided
    url: Option<String>,
}

impl Skipped {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let path = format!("/sources/{}/skipped", api.source(&self.source).await?.id);
        let query = SkippedQuery { url: self.url, ..SkippedQuery::default() };
        let mut list = api.list(&path, &query)?;
        if terminal.wants_json() {
            return listing::print_json(&mut list, terminal).await;
        }
        let urls: Vec<SkippedUrl> = list.all().await?;
        match (urls.is_empty(), query.url) {
            (true, Some(_)) => {
                terminal.note("That URL was never left out: it is an entry, or this source never listed it.")
            }
            (true, None) => terminal.note("No URL was left out, and none has left a sitemap of this source."),
            (false, _) => terminal.table(&table(&urls)),
        }
        for file in urls.into_iter().filter_map(|url| url.robots_file) {
            terminal.table(&robots_files(&[file]));
        }
        Ok(())
    }
}

fn table(urls: &[SkippedUrl]) -> Table {
    let rows = urls.iter().map(|skipped| {
        let why = match (skipped.reason, skipped.line.zip(skipped.rule.as_ref())) {
            (_, Some((line, rule))) => format!("robots.txt, line {line}: {rule}"),
            (SkipReason::Robots, None) => "robots.txt".into(),
            (SkipReason::Host, None) => "on another host, port or scheme".into(),
            (SkipReason::Removed, None) => "removed from the sitemap".into(),
        };
        [skipped.first_seen.plain(), skipped.last_seen.plain(), why, skipped.url.clone()].map(Into::into)
    });
    Table::new(["FIRST SEEN", "LAST SEEN", "WHY", "URL"].map(Column::Left), rows)
}
