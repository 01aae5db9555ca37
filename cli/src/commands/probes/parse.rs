//! `parse`.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use shinchaku_fetcher::Probe;
use shinchaku_parser::Input;
use shinchaku_parser::page::check_selector;
use shinchaku_records::Preview;
use shinchaku_shared::body::Body;
use shinchaku_shared::message::{Enclosure, Item, Kind, ReadAs, Reading};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::{self, Time};
use url::Url;

use crate::commands::examples;
use crate::commands::sources::blank_or;
use crate::terminal::text::count;
use crate::terminal::{Table, Terminal, Tone};
use crate::{input, views};

/// Read one document as a poll would, and store nothing
#[derive(Args)]
#[command(after_help = examples(&[
    "parse https://example.com/feed.xml",
    "parse news.html --kind page --url https://example.com/news/ --json",
]))]
pub(crate) struct Parse {
    /// A file, - for standard input, or a URL with its scheme
    #[arg(value_name = "FILE|URL")]
    document: String,

    /// Where the document came from, for its relative links
    #[arg(long, value_name = "BASE")]
    url: Option<Url>,

    /// Its Content-Type header, which may name its encoding
    #[arg(long, value_name = "TYPE")]
    content_type: Option<String>,

    /// How to read it [default: feed, or page with --select]
    #[arg(long, value_parser = one_of!([Kind::Feed, Kind::Sitemap, Kind::Page], Kind))]
    kind: Option<Kind>,

    /// The items of a page [default: its list is found]
    #[arg(long, value_name = "CSS", value_parser = blank_or(check_selector))]
    select: Option<String>,

    /// The link within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(check_selector))]
    select_link: Option<String>,

    /// The headline within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(check_selector))]
    select_title: Option<String>,

    /// The date within one item
    #[arg(long, value_name = "CSS", value_parser = blank_or(check_selector))]
    select_date: Option<String>,

    /// The zone of dates that name none [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, value_parser = blank_or(time::zone))]
    time_zone: Option<String>,
}

#[derive(Serialize)]
struct Document {
    format: String,
    title: Option<String>,
    entries: Vec<Found>,
    warnings: Vec<String>,
    select: Option<String>,
}

/// The fields of an Entry that a document gives.
#[derive(Default, Serialize)]
struct Found {
    id: Option<String>,
    link: Option<String>,
    title: Option<String>,
    summary: Option<String>,
    content: Option<String>,
    authors: Vec<String>,
    categories: Vec<String>,
    enclosures: Vec<Enclosure>,
    published: Option<Time>,
    updated: Option<Time>,
}

impl From<Reading> for Document {
    fn from(Reading { format, title, items, children, warnings, select, .. }: Reading) -> Self {
        let items = items.into_iter().map(|item| {
            let Item { id, link, title, summary, content, authors, categories, enclosures, published, updated, .. } =
                item;
            Found { id, link, title, summary, content, authors, categories, enclosures, published, updated }
        });
        let children = children.into_iter().map(|child| Found {
            link: Some(child.url.into()),
            updated: child.lastmod,
            ..Found::default()
        });
        Document { format, title, entries: items.chain(children).collect(), warnings, select }
    }
}

impl Parse {
    pub(crate) async fn run(self, settings: Arc<Settings>, terminal: &mut Terminal) -> Result<()> {
        let (mut url, mut content_type) = (self.url, self.content_type);
        let body = if self.document.contains("://") {
            let access = input::access(&self.document)?;
            let fetched = Probe::new(settings.clone()).get(&access.home, &access).await?;
            (url, content_type) = (url.or(Some(fetched.url)), content_type.or(fetched.content_type));
            Body::plain(fetched.body)
        } else {
            Body::plain(input::read(Path::new(&self.document), settings.max_document, "--max-document")?)
        };
        let [select, select_link, select_title, select_date, time_zone] =
            [self.select, self.select_link, self.select_title, self.select_date, self.time_zone]
                .map(|option| option.filter(|text| !text.is_empty()));
        let kind = self.kind.unwrap_or(if select.is_some() { Kind::Page } else { Kind::Feed });
        let reading = shinchaku_parser::read(Input {
            bytes: &body.decode(settings.max_document)?,
            url: url.as_ref(),
            content_type: content_type.as_deref(),
            read_as: &ReadAs { kind, select, select_link, select_title, select_date, time_zone },
            seen: &[],
            max_nesting: settings.max_nesting,
            max_items: settings.max_items,
        })?;
        terminal.show(&Document::from(reading), show);
        Ok(())
    }
}

fn show(terminal: &mut Terminal, document: &Document) {
    let about = format!("  {}, {}", document.format, count(document.entries.len() as u64, "item", "items"));
    terminal.spans(&[Tone::Strong.of(document.title.as_deref().unwrap_or("(no title)")), Tone::Faint.of(about)]);
    terminal.table(&Table::fields([("select", document.select.clone())]));
    let row = |found: &Found| Preview {
        title: found.title.clone(),
        link: found.link.clone(),
        published: found.published.or(found.updated),
    };
    terminal.table(&views::entry::rows(&document.entries.iter().map(row).collect::<Vec<_>>()));
    document.warnings.iter().for_each(|warning| terminal.warn(warning));
}
