//! Keeping history bounded: rolling up healthy polls, and retention.

use std::time::Duration;

use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::time::{Time, milliseconds};

use super::why::DAY;
use super::{Result, Updater};
use crate::store::{PollRow, first_id_at};

/// How long every poll keeps a record of its own.
const IN_FULL: Duration = Duration::from_secs(7 * 86_400);
/// How long a worker that has fallen silent is still shown.
const REMEMBERED: Duration = Duration::from_secs(3600);
const SOURCES_IN_A_STEP: usize = 100;
const ENTRIES_IN_A_STEP: usize = 2000;

impl Updater {
    /// Does all that is due at `now`, in short transactions between which other work goes on.
    pub(super) async fn keep_up(&self, now: Time) -> Result<()> {
        let goes_on = || self.mode == super::Mode::Command || !self.stage.shutdown.is_cancelled();
        while self.roll_up(now - IN_FULL).await? && goes_on() {}
        while let Some(retention) = self.settings().retention {
            let mut tx = self.store.write().await?;
            let more = tx.prune_entries(now - retention, ENTRIES_IN_A_STEP).await?;
            tx.commit().await?;
            if !more || !goes_on() {
                break;
            }
        }
        if self.mode != super::Mode::Command {
            let mut tx = self.store.write().await?;
            tx.forget_workers(now - REMEMBERED).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Rolls up some sources' polls of the first day that ended before `until` and is not done. Returns whether there was one.
    async fn roll_up(&self, until: Time) -> Result<bool> {
        let mut db = self.store.read().await?;
        let done = db.counters().await?;
        let next = db.poll_log(None, PollId(first_id_at(done.rolled_until) - 1), false, 1).await?;
        drop(db);
        let day = next.first().map(|poll| poll.id.0 / 1000).map(|time| Time(time - time % milliseconds(DAY)));
        let Some(day) = day.filter(|day| *day + DAY <= until) else { return Ok(false) };
        let mut tx = self.store.write().await?;
        if tx.counters.rolled_until == done.rolled_until {
            let after = tx.counters.rolled_source;
            let ids: Vec<SourceId> =
                tx.sources_after(after, None, SOURCES_IN_A_STEP).await?.iter().map(|source| source.id).collect();
            match ids.last() {
                Some(last) => tx.counters.rolled_source = *last,
                None => (tx.counters.rolled_until, tx.counters.rolled_source) = (day + DAY, SourceId(0)),
            }
            let (merged, deleted) = merge(tx.polls_between(ids, first_id_at(day)..first_id_at(day + DAY)).await?);
            tx.put_polls(merged).await?;
            tx.delete_polls(deleted).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}

/// Merges each run of a source's healthy polls into its last. Returns those records, and the ids of the rest.
fn merge(rows: Vec<PollRow>) -> (Vec<PollRow>, Vec<PollId>) {
    let is_routine =
        |row: &PollRow| row.poll.is_good() && row.poll.done && row.poll.gap.is_none() && !row.notes.robots_changed;
    let (children, own): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.poll.parent.is_some());
    // A child's counts are in its source's poll.
    let mut deleted: Vec<PollId> = children.iter().filter(|row| is_routine(row)).map(|row| row.poll.id).collect();
    let mut merged = Vec::new();
    let alike = |a: &PollRow, b: &PollRow| {
        (a.poll.source, a.poll.pushed) == (b.poll.source, b.poll.pushed) && is_routine(a) && is_routine(b)
    };
    for run in own.chunk_by(alike) {
        let Some((last, earlier @ [_, ..])) = run.split_last() else { continue };
        let mut sum = last.clone();
        for PollRow { poll, .. } in earlier {
            sum.poll.polls += poll.polls;
            sum.poll.new += poll.new;
            sum.poll.matched += poll.matched;
            sum.poll.updated += poll.updated;
            deleted.push(poll.id);
        }
        super::ingest::judge(&mut sum.poll);
        merged.push(sum);
    }
    (merged, deleted)
}
