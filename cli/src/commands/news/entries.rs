//! `entries`.

use anyhow::Result;
use clap::Args;
use shinchaku_records::{Entry, EntryQuery, Report, ReportQuery};
use shinchaku_report::spreadsheet;
use shinchaku_shared::time::{self, TypedTime};

use crate::client::{Api, Follower, List};
use crate::commands::{examples, listing};
use crate::error::Fault;
use crate::terminal::Terminal;
use crate::views::entry::Printer;

/// How many entries a person is shown who names neither a cursor nor a limit.
const LATEST: usize = 50;

/// List entries, in the order in which they were stored
#[derive(Args)]
#[command(after_help = examples(&[
    "entries",
    "entries --source 3 --since 2026-08-01 --search ビール",
    "entries --query '(ビール OR ale) -title:recall' --since yesterday --csv > news.csv",
    "entries --json --after 1200 --follow",
]))]
pub(crate) struct Entries {
    /// Only this source's: an id, a URL or a name
    #[arg(long)]
    source: Option<String>,

    /// Only those of sources with this tag
    #[arg(long)]
    tag: Option<String>,

    /// Only those stored after the entry with this cursor
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,

    /// Only those published, or else first seen, then or later: a date, a time, `today` or `yesterday`
    #[arg(long, value_name = "DATE")]
    since: Option<TypedTime>,

    /// Only those published, or else first seen, before that time or up to the end of that day
    #[arg(long, value_name = "DATE")]
    until: Option<TypedTime>,

    /// Only those that match: words, OR, -word, "a phrase", parentheses, title:, link:, author: and /a regex/
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    query: Option<String>,

    /// Only those of this topic
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "follow")]
    csv: bool,

    /// Only those with all of these words in their title or text
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,

    /// Add those that a filter hides
    #[arg(long)]
    filtered: bool,

    /// Leave out the reprints of earlier entries
    #[arg(long)]
    once: bool,

    /// The first N [default: all with --json, --csv or --after; else the latest 50]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Go on, and print entries as they arrive
    #[arg(long, short)]
    follow: bool,
}

impl Entries {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let Entries { source, tag, after, since, until, query, topic, csv, search, filtered, once, limit, follow } =
            self;
        if csv && terminal.wants_json() {
            return Err(Fault::invalid("give --csv or --json, but not both").into());
        }
        let since = since.map(|since| since.start(&time::local_zone())).transpose().map_err(Fault::invalid)?;
        let until = until.map(|until| until.end(&time::local_zone())).transpose().map_err(Fault::invalid)?;
        let query =
            EntryQuery { source, tag, since, until, query, topic, search, filtered, once, ..EntryQuery::default() };
        let mut printer = Printer::default();
        let mut list = api.list("/entries", &query)?;
        (list.after, list.left) = (after, limit.unwrap_or(u64::MAX));
        let wanted = list.left;
        if terminal.wants_json() {
            listing::print_json(&mut list, terminal).await?;
        } else if csv {
            print_csv(&mut list, terminal).await?;
        } else {
            let cut_at = if list.after.is_none() && limit.is_none() { before_latest(api, &query).await? } else { None };
            list.after = list.after.or(cut_at.clone());
            while !terminal.is_closed()
                && let Some(page) = list.next::<Entry>().await?
            {
                for entry in &page {
                    printer.print(api, terminal, entry).await;
                }
            }
            if cut_at.is_some() && !follow {
                terminal.note(format!("These are the latest {LATEST}. --limit N or --json lists from the start."));
            } else if list.left == wanted && !follow {
                terminal.note("No entries. `shinchaku why` tells whether that means no news.");
                if query.topic.is_some() {
                    explain_topic(api, terminal, &query).await;
                }
            }
        }
        if follow {
            let follower = Follower::new(api, EntryQuery { after: list.after, ..query });
            print_arrivals(api, terminal, follower, printer, list.left).await?;
        }
        Ok(())
    }
}

async fn print_csv(list: &mut List<'_>, terminal: &mut Terminal) -> Result<()> {
    // The heading waits for the first page, so that a wrong query leaves no file that looks like an empty table.
    let mut header = Some(spreadsheet::header());
    while !terminal.is_closed()
        && let Some(page) = list.next::<Entry>().await?
    {
        header.take().into_iter().chain(page.iter().map(spreadsheet::row)).for_each(|row| terminal.document(&row));
    }
    Ok(())
}

/// Tells whether nothing came, nothing matched, or not everything was seen. It is only a remark, so it never fails.
async fn explain_topic(api: &Api, terminal: &mut Terminal, asked: &EntryQuery) {
    let query =
        ReportQuery { since: asked.since, tag: asked.tag.clone(), topic: asked.topic.clone(), ..Default::default() };
    if let Ok(Report { why, sections, .. }) = api.query("/report", &query).await {
        sections.iter().for_each(|section| terminal.note(format!("Since {}: {}.", why.from.plain(), section.message)));
    }
}

/// The cursor after which the latest entries come; `None` if there are no others.
async fn before_latest(api: &Api, query: &EntryQuery) -> Result<Option<String>> {
    let mut backwards = api.list("/entries", &EntryQuery { newest_first: true, ..query.clone() })?;
    backwards.left = LATEST as u64 + 1;
    Ok(backwards.all::<Entry>().await?.get(LATEST).map(|entry| entry.cursor.to_string()))
}

async fn print_arrivals(
    api: &Api,
    terminal: &mut Terminal,
    mut follower: Follower<'_>,
    mut printer: Printer,
    mut left: u64,
) -> Result<()> {
    let mut connected = true;
    terminal.flush();
    while left > 0 && !terminal.is_closed() {
        match follower.next().await {
            Ok(entries) => {
                connected = true;
                for entry in entries.iter().take(usize::try_from(left).unwrap_or(usize::MAX)) {
                    printer.print(api, terminal, entry).await;
                    left -= 1;
                }
                terminal.flush();
            }
            Err(error) if !Fault::of(&error).is_passing() => return Err(error),
            Err(error) if std::mem::take(&mut connected) => terminal.warn(&format!("{error:#}; trying again")),
            Err(_) => {}
        }
    }
    Ok(())
}
