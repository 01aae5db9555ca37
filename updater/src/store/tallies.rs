//! How many entries were first seen when, kept up with the entries so that a period is counted without reading them.

use std::collections::{BTreeMap, HashMap};

use shinchaku_rules::why::{Period, Tally};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::time::Time;

use super::sql::{Row, values};
use super::targets::among;
use super::{Db, Result, Tx, first_id_at};

/// In cursors.
const MINUTE: i64 = 60_000_000;
const HOUR: i64 = 60 * MINUTE;
/// The rows of this source count all sources, by the minute. Those of a real one count by the hour.
const ALL: SourceId = SourceId(0);

/// What is to be added to the tallies, for each source and start: entries seen, and entries matched.
#[derive(Default)]
pub(super) struct Recount(BTreeMap<(SourceId, i64), (i64, i64)>);

impl Recount {
    pub(super) fn add(&mut self, source: SourceId, cursor: Cursor, seen: i64, matched: i64) {
        for key in [(source, floor(cursor.0, HOUR)), (ALL, floor(cursor.0, MINUTE))] {
            let sums = self.0.entry(key).or_default();
            *sums = (sums.0 + seen, sums.1 + matched);
        }
    }
}

fn floor(cursor: i64, step: i64) -> i64 {
    cursor.saturating_sub(cursor.rem_euclid(step))
}

fn tally(row: &mut Row) -> Result<Tally> {
    let (seen, matched) = (row.take::<Option<u64>>()?.unwrap_or(0), row.take::<Option<u64>>()?.unwrap_or(0));
    Ok(Tally { matched, filtered: seen.saturating_sub(matched) })
}

impl Db {
    /// For each source, of these or of all, how many entries were first seen in the period.
    pub(crate) async fn tallies(
        &mut self,
        sources: Option<&[SourceId]>,
        period: Period,
    ) -> Result<HashMap<SourceId, Tally>> {
        let (from, to) = (first_id_at(period.from), first_id_at(period.to));
        let bounds = values![floor(from, HOUR), from, to, floor(to.saturating_add(HOUR - 1), HOUR)];
        let (condition, values) = among("s.id", sources, bounds);
        // The hours that the period touches, less the entries of those hours that are outside it.
        let outside = |from: &str, to: &str| {
            format!(
                "SELECT s.id, -count(*), -sum(e.matched) FROM sources s CROSS JOIN entries e
                 WHERE {condition} AND e.source = s.id AND e.cursor >= {from} AND e.cursor < {to} GROUP BY s.id"
            )
        };
        let (before, after) = (outside("$1", "$2"), outside("$3", "$4"));
        let sql = format!(
            "SELECT id, CAST(sum(seen) AS BIGINT), CAST(sum(matched) AS BIGINT) FROM (
                 SELECT s.id, sum(t.seen) AS seen, sum(t.matched) AS matched FROM sources s CROSS JOIN tallies t
                 WHERE {condition} AND t.source = s.id AND t.start >= $1 AND t.start < $4 GROUP BY s.id
                 UNION ALL {before} UNION ALL {after}
             ) parts GROUP BY id"
        );
        Ok(self.all(&sql, values, |row| Ok((row.take()?, tally(row)?))).await?.into_iter().collect())
    }

    /// How many entries of all sources were first seen in the minutes that begin from `from` up to `to`.
    pub(crate) async fn total_tally(&mut self, from: Time, to: Time) -> Result<Tally> {
        let sql = "SELECT CAST(sum(seen) AS BIGINT), CAST(sum(matched) AS BIGINT) FROM tallies
                   WHERE source = $1 AND start >= $2 AND start < $3";
        Ok(self.all(sql, values![ALL, first_id_at(from), first_id_at(to)], tally).await?.pop().unwrap_or_default())
    }
}

impl Tx {
    pub(super) async fn recount(&mut self, recount: Recount) -> Result<()> {
        let rows =
            recount.0.into_iter().map(|((source, start), (seen, matched))| values![source, start, seen, matched]);
        let adding = "ON CONFLICT (source, start) DO UPDATE
                      SET seen = tallies.seen + excluded.seen, matched = tallies.matched + excluded.matched";
        self.insert("tallies", "source, start, seen, matched", adding, rows.collect()).await
    }

    /// Takes a source out of the tallies. Its entries must still be there.
    pub(super) async fn delete_tallies(&mut self, source: SourceId) -> Result<()> {
        let sql = format!(
            "SELECT min(cursor), count(*), CAST(sum(matched) AS BIGINT) FROM entries WHERE source = $1
             GROUP BY cursor / {MINUTE}"
        );
        let mut recount = Recount::default();
        for mut row in self.rows(&sql, values![source]).await? {
            recount.add(source, row.take()?, -row.take::<i64>()?, -row.take::<i64>()?);
        }
        self.recount(recount).await?;
        self.run("DELETE FROM tallies WHERE source = $1", values![source]).await
    }
}
