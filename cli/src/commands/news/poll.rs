//! `poll`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shinchaku_records::{AskedPolls, Audit, Poll, PollRequest, Verdict};
use shinchaku_shared::figures::{count, number};
use shinchaku_shared::ids::PollId;

use crate::client::{Api, Awaited, Progress};
use crate::commands::examples;
use crate::terminal::Terminal;
use crate::views;

/// Poll the sources that are named, or all, or else those that are due
///
/// Returns when all is stored. The exit status is 1 if any poll failed or was blocked.
#[derive(Args)]
#[command(after_help = examples(&["poll", "poll --all", "poll 3 https://example.com/feed.xml --json"]))]
pub(crate) struct PollNow {
    /// Ids, URLs or names; polled now, whatever their schedule
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,

    /// Poll every source now
    #[arg(long, conflicts_with = "sources")]
    all: bool,
}

impl PollNow {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let mut request = PollRequest { sources: Vec::new(), all: self.all };
        for named in &self.sources {
            request.sources.push(api.source(named).await?.id);
        }
        let AskedPolls { ids } = api.post("/polls", &request).await?;
        let (mut outcomes, mut matched) = (BTreeMap::new(), 0);
        let audits = await_polls(api, terminal, ids, |terminal, poll| {
            *outcomes.entry(poll.outcome).or_insert(0) += 1;
            matched += poll.matched;
            if !poll.is_good() {
                terminal.fail();
            }
            terminal.show(poll, views::poll::show);
        })
        .await?;
        for audit in audits.iter().filter(|audit| audit.new > 0 || audit.verdict == Verdict::Behind) {
            terminal.note(format!("Audit of source {}: {}.", audit.source, audit.message));
        }
        super::await_articles(api, terminal).await?;
        if terminal.wants_json() {
            return Ok(());
        }
        match outcomes.values().sum() {
            0 if self.all => terminal.note("There is no source to poll. `shinchaku add URL` adds one."),
            0 => terminal.note("No source is due. `shinchaku poll --all` polls them all the same."),
            1 => {}
            polled => {
                let each =
                    outcomes.iter().filter_map(|(outcome, sum)| Some(format!("{} {}", number(*sum), (*outcome)?)));
                let (each, news) = (each.collect::<Vec<_>>().join(", "), count(matched, "new entry", "new entries"));
                terminal.note(format!("{news} from {} sources: {each}.", number(polled)));
            }
        }
        Ok(())
    }
}

/// Hands each poll to `ended` once it is stored, in the order of `ids`. Then waits for the audits that those polls have
/// begun, which a command that works in-process would else leave undone, and returns them.
pub(crate) async fn await_polls(
    api: &Api,
    terminal: &mut Terminal,
    ids: Vec<PollId>,
    mut ended: impl FnMut(&mut Terminal, &Poll),
) -> Result<Vec<Audit>> {
    let (mut pending, mut audits) = (Vec::new(), Vec::new());
    await_records(api, terminal, ids, |terminal, poll| {
        pending.extend(poll.pending_audit);
        audits.extend(poll.audit.clone());
        ended(terminal, poll);
    })
    .await?;
    if !pending.is_empty() {
        await_records(api, terminal, pending, |_, record| audits.extend(record.audit.clone())).await?;
    }
    Ok(audits)
}

/// On a terminal, a bar shows how far they are.
async fn await_records(
    api: &Api,
    terminal: &mut Terminal,
    ids: Vec<PollId>,
    mut ended: impl FnMut(&mut Terminal, &Poll),
) -> Result<()> {
    let total = ids.len() as u64;
    let style = ProgressStyle::with_template("{spinner} Polling {bar:30} {human_pos}/{human_len}  {elapsed}")?;
    let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let mut awaited = Awaited::new(ids);
    while let Some(Progress { polls, open, hold_up }) = awaited.next(api).await? {
        bar.set_position(total - open as u64);
        bar.suspend(|| {
            polls.iter().for_each(|poll| ended(terminal, poll));
            terminal.flush();
            if let Some(cause) = hold_up {
                terminal.note(format!("Still waiting: {cause}"));
            }
        });
    }
    Ok(())
}
