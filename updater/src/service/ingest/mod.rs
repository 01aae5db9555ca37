//! The one way in for polls, pushes and replays.
//!
//! Many arrivals share a transaction. They are taken in waves in which no source appears twice, so that a wave can
//! read all that it needs at once, decide in memory, and write all at once.

mod case;
mod children;
mod conclude;
mod gaps;
mod matching;
mod record;
mod settle;
mod writes;

use std::collections::HashMap;

use shinchaku_records::Poll;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::{Fetch, Finding, Reading, Receipt, Receipts, Report, Ticket};

pub(super) use self::conclude::LOST_WAITS;
pub(super) use self::record::judge;
use self::writes::Writes;
use super::notifications::Audience;
use super::{Result, Updater};
use crate::store::Tx;

/// A report, or something pushed in the form of one.
#[derive(Clone, Debug)]
pub(in crate::service) struct Arrival {
    pub report: Report,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::service) enum Origin {
    Job,
    /// It has no job, and of its ticket only the source counts. A private push is in no output feed of a tag or search.
    Push {
        private: bool,
    },
}

impl Arrival {
    pub(in crate::service) fn polled(report: Report) -> Arrival {
        Arrival { report, origin: Origin::Job }
    }

    pub(in crate::service) fn pushed(
        source: &crate::store::SourceRow,
        fetch: Fetch,
        reading: Reading,
        private: bool,
    ) -> Arrival {
        let job = crate::store::JobRow { target: shinchaku_shared::ids::TargetId(source.id.0), ..Default::default() };
        let ticket: Ticket = super::lease::ticket(&job, source);
        Arrival {
            report: Report { ticket, fetch, finding: Finding::Read(Box::new(reading)) },
            origin: Origin::Push { private },
        }
    }
}

/// What arrivals came to, while it is not yet committed.
#[derive(Default)]
pub(in crate::service) struct Ingested {
    /// The record of each arrival that made one.
    polls: Vec<Poll>,
    receipts: Vec<Receipt>,
    owes_notifications: bool,
}

impl Updater {
    /// Stores arrivals in one transaction, and returns the poll records that they made.
    pub(super) async fn ingest(&self, arrivals: &[Arrival]) -> Result<Vec<Poll>> {
        let mut tx = self.store.write().await?;
        let ingested = self.ingest_in(&mut tx, arrivals).await?;
        self.commit_ingested(tx, ingested).await
    }

    pub(super) async fn ingest_in(&self, tx: &mut Tx, arrivals: &[Arrival]) -> Result<Ingested> {
        let mut ingested = Ingested::default();
        let mut audience = Audience::load(tx).await?;
        for wave in waves(arrivals) {
            let mut cases = case::load(tx, &wave).await?;
            let mut writes = Writes::default();
            matching::store_entries(tx, &mut cases, &mut writes).await?;
            for case in cases {
                ingested.polls.extend(settle::settle(tx, self.settings(), case, &mut writes).await?);
            }
            ingested.receipts.append(&mut writes.receipts);
            let news = audience.news(&writes.entries, &writes.incidents, &writes.polls);
            writes.flush(tx).await?;
            audience.owe(tx, news).await?;
        }
        ingested.owes_notifications = audience.is_owed;
        Ok(ingested)
    }

    /// The cache follows the commit.
    pub(super) async fn commit_ingested(&self, tx: Tx, ingested: Ingested) -> Result<Vec<Poll>> {
        tx.commit().await?;
        if ingested.owes_notifications {
            self.courier.wake();
        }
        if !ingested.polls.is_empty() {
            self.deliver_before_leaving();
        }
        let (mut receipts, mut digests) = (Vec::new(), 0);
        for receipt in ingested.receipts {
            digests += 16 + receipt.document.as_ref().map_or(0, |document| document.seen.len());
            receipts.push(receipt);
            // About a megabyte, far within what the queue takes.
            if digests > 100_000 {
                self.stage.queue.offer(&Receipts(std::mem::take(&mut receipts)));
                digests = 0;
            }
        }
        if !receipts.is_empty() {
            self.stage.queue.offer(&Receipts(receipts));
        }
        ingested.polls.iter().for_each(|poll| self.metrics.count(poll));
        Ok(ingested.polls)
    }
}

/// A source's first arrival goes into the first wave, its second into the second, and so on.
fn waves(arrivals: &[Arrival]) -> Vec<Vec<&Arrival>> {
    let (mut waves, mut counts) = (Vec::<Vec<&Arrival>>::new(), HashMap::<SourceId, usize>::new());
    for arrival in arrivals {
        let count = counts.entry(arrival.report.ticket.source).or_default();
        if waves.len() == *count {
            waves.push(Vec::new());
        }
        waves[*count].push(arrival);
        *count += 1;
    }
    waves
}
