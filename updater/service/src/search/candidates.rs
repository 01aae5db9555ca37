//! The entries that a search has to try, a step at a time: those that the index leaves, and all beyond the index.

use std::collections::{BTreeSet, VecDeque};

use shinchaku_records::Entry;
use shinchaku_rules::search_index::{CURSORS_BUCKET, Gram, Plan, cursors_at, places_of};
use shinchaku_shared::ids::Cursor;
use shinchaku_store as store;
use shinchaku_store::Db;
use shinchaku_store::entries::{EntryScan, Scanned};
use shinchaku_store::search_index::Segment;

use super::indexer::VERSION;
use crate::error::Result;

const SCANNED_IN_A_STEP: usize = 500;
const CANDIDATES_IN_A_STEP: usize = 128;
/// About how many rows of postings are read at once.
const POSTINGS_IN_A_STEP: usize = 64;

pub(super) struct Candidates {
    /// Its `after` is how far the search has come.
    pub scan: EntryScan,
    /// Whether there may be entries beyond that.
    pub more: bool,
    plan: Option<Plan>,
    /// Those that are still to be looked up, in the direction of the scan.
    segments: VecDeque<Segment>,
    /// What the segments that were looked up have left, in the direction of the scan.
    pending: VecDeque<Cursor>,
    /// Where the scan goes on once `pending` is used up.
    resume: Cursor,
}

impl Candidates {
    /// Without a plan, or without an index, every entry is a candidate.
    pub(super) async fn new(db: &mut Db, scan: EntryScan, plan: Option<Plan>) -> Result<Candidates> {
        let mut segments = Vec::new();
        if plan.is_some() && store::search_index::version(db).await? == Some(VERSION) && !is_small(db, &scan).await? {
            segments = store::search_index::segments(db).await?;
        }
        if scan.backwards {
            segments.retain(|segment| segment.after < scan.after);
            segments.reverse();
        } else {
            segments.retain(|segment| segment.last > scan.after);
        }
        Ok(Candidates {
            resume: scan.after,
            scan,
            more: true,
            plan,
            segments: segments.into(),
            pending: VecDeque::new(),
        })
    }

    /// The next entries, perhaps none.
    pub(super) async fn next(&mut self, db: &mut Db) -> Result<Vec<Entry>> {
        if self.pending.is_empty() {
            match self.segments.front().copied() {
                None => return self.scan_on(db).await,
                Some(next) if self.scan.backwards && self.scan.after > Cursor(next.last.0 + 1) => {
                    return self.scan_back_to(db, next.last).await;
                }
                Some(_) => self.look_up(db).await?,
            }
        }
        let cursors: Vec<Cursor> = self.pending.drain(..CANDIDATES_IN_A_STEP.min(self.pending.len())).collect();
        let reached = cursors.last().copied().filter(|_| !self.pending.is_empty()).unwrap_or(self.resume);
        let Scanned { entries, continues_after } = store::entries::scan_among(db, &self.scan, cursors.clone()).await?;
        let is_unread = |cursor: &&Cursor| continues_after.is_some_and(|last| **cursor != last);
        cursors.iter().rev().take_while(is_unread).for_each(|cursor| self.pending.push_front(*cursor));
        self.scan.after = continues_after.unwrap_or(reached);
        Ok(entries)
    }

    async fn scan_on(&mut self, db: &mut Db) -> Result<Vec<Entry>> {
        let Scanned { entries, continues_after } = store::entries::scan(db, &self.scan, SCANNED_IN_A_STEP).await?;
        self.more = continues_after.is_some();
        self.scan.after = continues_after.or(entries.last().map(|entry| entry.cursor)).unwrap_or(self.scan.after);
        Ok(entries)
    }

    /// Scans the tail from its newest entry, and stops where the index begins.
    async fn scan_back_to(&mut self, db: &mut Db, indexed: Cursor) -> Result<Vec<Entry>> {
        let mut entries = self.scan_on(db).await?;
        if !self.more || self.scan.after <= indexed {
            entries.retain(|entry| entry.cursor > indexed);
            (self.scan.after, self.more) = (Cursor(indexed.0 + 1), true);
        }
        Ok(entries)
    }

    /// Fills `pending` from the next few segments. If one of them has been replaced meanwhile, the rest is scanned.
    async fn look_up(&mut self, db: &mut Db) -> Result<()> {
        let Some(plan) = &self.plan else { return Ok(()) };
        let count = POSTINGS_IN_A_STEP.div_ceil(plan.grams().len()).min(self.segments.len());
        let mut segments: Vec<Segment> = self.segments.drain(..count).collect();
        segments.sort_by_key(|segment| segment.last);
        let (after, last) = (segments[0].after, segments[count - 1].last);
        // Read before the postings: an edit is forgotten only together with the segment that lacks it.
        let edits = store::search_index::edits(db, after, last).await?;
        let Some(mut found) = indexed_candidates(db, plan, &segments).await? else {
            self.segments.clear();
            self.resume = self.scan.after;
            return Ok(());
        };
        found.extend(edits.into_keys());
        (self.pending, self.resume) = match self.scan.backwards {
            true => (found.range(..self.scan.after).rev().copied().collect(), Cursor(after.0 + 1)),
            false => (found.into_iter().filter(|cursor| *cursor > self.scan.after).collect(), last),
        };
        Ok(())
    }
}

/// Whether the scan is of a source or a tag with so few entries that reading them all is quicker than the index.
async fn is_small(db: &mut Db, scan: &EntryScan) -> Result<bool> {
    let is_narrow = scan.source.is_some() || scan.tag.is_some();
    Ok(is_narrow && store::entries::scan(db, scan, SCANNED_IN_A_STEP).await?.continues_after.is_none())
}

/// `None` if a segment is gone.
async fn indexed_candidates(db: &mut Db, plan: &Plan, segments: &[Segment]) -> Result<Option<BTreeSet<Cursor>>> {
    let row = |segment: &Segment, gram: Gram| (segment.id, gram.bucket(segment.size) as i64);
    let grams = plan.grams();
    let rows = segments.iter().flat_map(|segment| grams.iter().map(|gram| row(segment, *gram)));
    let rows: Vec<_> = rows.collect::<BTreeSet<_>>().into_iter().collect();
    let postings = store::search_index::postings(db, &rows).await?;
    if postings.len() < rows.len() {
        return Ok(None);
    }
    let places = |segment: &Segment| plan.candidates(&|gram| places_of(gram, &postings[&row(segment, gram)]));
    let hits = segments.iter().map(|segment| ((segment.id, CURSORS_BUCKET), places(segment)));
    let (rows, places): (Vec<_>, Vec<_>) = hits.filter(|(_, places)| !places.is_empty()).unzip();
    let cursors = store::search_index::postings(db, &rows).await?;
    let found = rows.iter().zip(&places).map(|(row, places)| Some(cursors_at(places, cursors.get(row)?)));
    Ok(found.collect::<Option<Vec<_>>>().map(|found| found.into_iter().flatten().collect()))
}
