//! Keeping history bounded: rolling up healthy polls, and retention.

use std::time::Duration;

use shinchaku_rules::model::PollRow;
use shinchaku_shared::ids::{PollId, SourceId};
use shinchaku_shared::message::JobKind;
use shinchaku_shared::time::{DAY, Time, milliseconds};
use shinchaku_store as store;

use crate::context::{Context, Mode};
use crate::error::Result;
use crate::source_tasks;

/// How long every poll keeps a record of its own.
const IN_FULL: Duration = Duration::from_secs(7 * 86_400);
/// How long a worker that has fallen silent is still shown.
const REMEMBERED: Duration = Duration::from_secs(3600);
const SOURCES_IN_A_STEP: usize = 100;
const ENTRIES_IN_A_STEP: usize = 2000;
const POLLS_IN_A_STEP: usize = 1000;

/// A day in UTC whose polls are to be rolled up.
struct Day {
    /// How far the polls were rolled up when it was found.
    rolled_until: Time,
    end: Time,
    ids: std::ops::Range<i64>,
}

/// Keeping history bounded.
#[derive(Clone, Copy)]
pub(crate) struct Upkeep<'a> {
    context: &'a Context,
}

impl<'a> Upkeep<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Upkeep { context }
    }

    /// Does all that is due at `now`, in short transactions between which other work goes on.
    pub(crate) async fn keep_up(self, now: Time) -> Result<()> {
        let goes_on = || self.context.mode == Mode::Command || !self.context.stage.shutdown.is_cancelled();
        let unfinished = store::source_tasks::sources(&mut self.context.store.read().await?).await?;
        for source in unfinished {
            while goes_on() && source_tasks::step(self.context, source).await? {}
        }
        while store::counters::get(&mut self.context.store.read().await?).await?.unfilled_poll > PollId(0) && goes_on()
        {
            let mut tx = self.context.store.write().await?;
            store::polls::fill_columns(&mut tx, POLLS_IN_A_STEP).await?;
            tx.commit().await?;
        }
        while let Some(day) = self.next_day(now - IN_FULL).await?.filter(|_| goes_on()) {
            while self.roll_up(&day).await? && goes_on() {}
        }
        while let Some(retention) = self.context.settings().retention {
            let mut tx = self.context.store.write().await?;
            let more = store::entries::prune(&mut tx, now - retention, ENTRIES_IN_A_STEP).await?;
            tx.commit().await?;
            if !more || !goes_on() {
                break;
            }
        }
        if self.context.mode != Mode::Command {
            let mut tx = self.context.store.write().await?;
            store::workers::forget(&mut tx, now - REMEMBERED).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// The first day with polls that are not rolled up, if it ended before `until`.
    async fn next_day(self, until: Time) -> Result<Option<Day>> {
        let mut db = self.context.store.read().await?;
        let rolled_until = store::counters::get(&mut db).await?.rolled_until;
        if rolled_until + DAY > until {
            return Ok(None);
        }
        let Some(first) = store::polls::first_since(&mut db, rolled_until).await? else { return Ok(None) };
        let end = Time(first.at.0 - first.at.0.rem_euclid(milliseconds(DAY))) + DAY;
        if end > until {
            return Ok(None);
        }
        let next = store::polls::first_since(&mut db, end).await?.map_or(i64::MAX, |poll| poll.id.0);
        Ok(Some(Day { rolled_until, end, ids: first.id.0..next }))
    }

    /// Rolls up the day's polls of the next few sources. Returns whether other sources are left.
    async fn roll_up(self, day: &Day) -> Result<bool> {
        let mut tx = self.context.store.write().await?;
        // Another updater may have finished the day.
        let mut is_open = tx.counters.rolled_until == day.rolled_until;
        if is_open {
            let after = tx.counters.rolled_source;
            let ids: Vec<SourceId> = store::sources::after(&mut tx, after, None, SOURCES_IN_A_STEP)
                .await?
                .iter()
                .map(|source| source.id)
                .collect();
            is_open = !ids.is_empty();
            match ids.last() {
                Some(last) => tx.counters.rolled_source = *last,
                None => (tx.counters.rolled_until, tx.counters.rolled_source) = (day.end, SourceId(0)),
            }
            let mut rows = store::polls::between(&mut tx, ids, day.ids.clone()).await?;
            rows.retain(|row| row.poll.at < day.end);
            let (merged, deleted) = merge(rows);
            store::polls::put(&mut tx, merged).await?;
            store::polls::delete(&mut tx, deleted).await?;
        }
        tx.commit().await?;
        Ok(is_open)
    }
}

/// Merges each run of a source's healthy polls into its last. Returns those records, and the ids of the rest.
fn merge(rows: Vec<PollRow>) -> (Vec<PollRow>, Vec<PollId>) {
    let is_routine = |row: &PollRow| {
        row.poll.is_good()
            && row.poll.done
            && row.poll.gap.is_none()
            && !row.notes.robots_changed
            && row.poll.warc.is_none()
            && row.poll.audit.is_none()
    };
    let (children, own): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.poll.parent.is_some() || row.poll.kind == JobKind::Article);
    // A child's counts are in its source's poll, and an article is on its entry.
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
        shinchaku_rules::ingest::judge(&mut sum.poll);
        merged.push(sum);
    }
    (merged, deleted)
}
