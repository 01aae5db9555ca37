//! `sitemap --warc`: fetches the listed URLs into one archive.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shinchaku_fetcher::{Archived, Probe};
use shinchaku_shared::address;
use shinchaku_shared::message::Access;
use shinchaku_shared::outcome::Reason;
use tokio::time::Instant;
use url::Url;

use crate::terminal::Terminal;

/// How often progress is written to a standard error that is no terminal.
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

/// Fetches the URLs that the archive lacks. One that fails is named, and is tried again by the next run.
pub(super) async fn fetch_all(probe: &Probe, access: &Access, urls: &[Url], terminal: &mut Terminal) -> Result<()> {
    let style = ProgressStyle::with_template("Archiving {bar:30} {human_pos}/{human_len}  {eta} left")?;
    let bar = ProgressBar::new(urls.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let (mut archived, mut present, mut failed, mut last_progress) = (0, 0, 0, Instant::now());
    terminal.flush();
    for url in urls {
        let shown = address::redact(url.as_str());
        match probe.archive(url, access).await {
            Ok(Archived::Now) => archived += 1,
            Ok(Archived::Before) => present += 1,
            Ok(Archived::Refusal(failure)) => {
                archived += 1;
                bar.suspend(|| terminal.warn(&format!("{shown}: {failure}; that answer is archived")));
            }
            // The archive cannot be written, or the site wants a long rest: every other URL would fail too.
            Err(failure) if matches!(failure.reason, Reason::Internal | Reason::RateLimited) => {
                let stopped =
                    format!("stopped at URL {} of {}, where the same command goes on", bar.position() + 1, urls.len());
                return Err(anyhow::Error::new(failure).context(stopped));
            }
            Err(failure) => {
                failed += 1;
                bar.suspend(|| terminal.error(&format!("{shown}: {failure}")));
                terminal.fail();
            }
        }
        bar.inc(1);
        if bar.is_hidden() && last_progress.elapsed() >= PROGRESS_EVERY {
            terminal.note(format!("Archiving: {} of {}", bar.position(), urls.len()));
            last_progress = Instant::now();
        }
    }
    drop(bar);
    terminal.note(format!("archived={archived} already={present} failed={failed}"));
    Ok(())
}
