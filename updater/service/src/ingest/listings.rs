//! Keeping what each sitemap lists, from which the record of skipped URLs follows.

use shinchaku_rules::ingest::{Portion, ReportStatus, Snapshot};
use shinchaku_shared::message::{JobKind, Kind, Reading, Report};
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::skipped::Sitemap;

use crate::error::Result;

/// The sitemaps that were read in a wave.
#[derive(Default)]
pub(super) struct ListingWork<'a>(Vec<(Sitemap, &'a Reading)>);

impl<'a> ListingWork<'a> {
    /// Only a current reading counts. It alone earns a receipt, so the items that a later reading drops are all in it.
    pub(super) fn note(&mut self, snapshot: &Snapshot, report: &'a Report) {
        let is_sitemap = snapshot.rows.source.kind == Kind::Sitemap && report.ticket.kind == JobKind::Poll;
        let counts = snapshot.status == ReportStatus::Current && snapshot.portion != Portion::Slice;
        if let Some(reading) = report.reading().filter(|_| is_sitemap && counts) {
            let target = snapshot.rows.target();
            let robots = report.fetch.robots.as_ref().and_then(|verdict| Some(verdict.file.as_ref()?.digest));
            let sitemap =
                Sitemap { source: target.source, target: target.id, listed_at: target.state.listed_at, robots };
            self.0.push((sitemap, reading));
        }
    }

    pub(super) async fn store(self, tx: &mut Tx) -> Result<()> {
        for (sitemap, reading) in self.0 {
            let before = store::skipped::listing(tx, sitemap.target).await?;
            let listing = before.next(reading, tx.now);
            store::skipped::replace_listing(tx, sitemap, &before, &listing).await?;
        }
        Ok(())
    }
}
