//! Waiting for the articles that a command has asked for.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shinchaku_records::{Source, Status};
use shinchaku_shared::figures::number;

use crate::client::Api;
use crate::terminal::Terminal;

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Tells what `--full-text` fetches for a source, since that may be far more than its polls do.
pub(crate) fn tell_of_articles(terminal: &mut Terminal, source: &Source) {
    let (backlog, entries) = (u64::from(source.options.backlog()), source.entries);
    if !source.options.full_text && source.options.backlog.is_some() {
        terminal.warn("--backlog fetches nothing without --full-text");
    } else if source.options.full_text && backlog >= entries && entries > 0 {
        terminal.note(format!("Fetching the articles of its entries ({}), and of every new one.", number(entries)));
    } else if source.options.full_text {
        let old =
            format!("of the newest {} that it has; `edit {} --backlog all` fetches all", number(backlog), source.id);
        terminal.note(format!("Fetching the article of every new entry, and {old}."));
    }
}

/// Without a server nothing would fetch the queued articles later, so the command stays until they are done.
pub(crate) async fn await_articles(api: &Api, terminal: &mut Terminal) -> Result<()> {
    let mut bar = None;
    terminal.flush();
    while api.is_in_process() {
        let left = api.get::<Status>("/status").await?.articles_queued;
        if left == 0 {
            break;
        }
        let style = ProgressStyle::with_template("Articles {bar:30} {human_pos}/{human_len}  {eta} left")?;
        let bar =
            bar.get_or_insert_with(|| ProgressBar::new(left).with_style(style).with_finish(ProgressFinish::AndClear));
        bar.set_position(bar.length().unwrap_or(0).saturating_sub(left));
        tokio::time::sleep(LOOK_EVERY * if left > 100 { 10 } else { 1 }).await;
    }
    Ok(())
}
