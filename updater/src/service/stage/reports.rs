//! Taking reports, many to a transaction.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use shinchaku_shared::message::Report;
use shinchaku_shared::queue::{Ack, Inbox};
use tokio::time::{Instant, timeout_at};

use crate::service::ingest::Arrival;
use crate::service::{Error, Result, Updater};

const PREFETCH: u16 = 1024;
const MOST_REPORTS: usize = 512;
const MOST_BYTES: usize = 4 << 20;
/// While reports keep coming, a transaction waits this long for more of them: its fixed cost is that of dozens.
const GATHERING: Duration = Duration::from_millis(20);

impl Updater {
    pub(super) async fn take_reports(&self) {
        let mut inbox = self.stage.queue.inbox::<Report>(PREFETCH);
        let mut next_batch = Instant::now();
        while let Some(first) = self.stage.shutdown.run_until_cancelled(inbox.next()).await {
            let (arrivals, acks) = gather(first, &mut inbox, next_batch).await;
            next_batch = Instant::now() + GATHERING;
            match self.store_reports(&arrivals).await {
                // One of them is at fault, and must not take its neighbours with it.
                Some(Err(_)) if arrivals.len() > 1 => {
                    for (arrival, ack) in arrivals.chunks(1).zip(acks) {
                        acknowledge(ack, self.store_reports(arrival).await.as_ref()).await;
                    }
                }
                stored => {
                    for ack in acks {
                        acknowledge(ack, stored.as_ref()).await;
                    }
                }
            }
        }
    }

    async fn store_reports(&self, arrivals: &[Arrival]) -> Option<Result<()>> {
        let ingest = || AssertUnwindSafe(self.ingest(arrivals)).catch_unwind();
        let panicked = |_| Err(Error::internal("the updater panicked"));
        self.through_outages(|| ingest().map(|stored| stored.unwrap_or_else(panicked).map(drop))).await
    }
}

async fn gather(first: (Report, Ack), inbox: &mut Inbox<Report>, until: Instant) -> (Vec<Arrival>, Vec<Ack>) {
    let (mut bytes, mut batch) = (first.1.bytes(), vec![first]);
    while batch.len() < MOST_REPORTS && bytes < MOST_BYTES {
        let next = match inbox.try_next() {
            None if Instant::now() < until => timeout_at(until, inbox.next()).await.ok(),
            next => next,
        };
        let Some(next) = next else { break };
        bytes += next.1.bytes();
        batch.push(next);
    }
    batch.into_iter().map(|(report, ack)| (Arrival::polled(report), ack)).unzip()
}

/// A report is acknowledged only after its commit.
async fn acknowledge(ack: Ack, stored: Option<&Result<()>>) {
    match stored {
        Some(Ok(())) => ack.done().await,
        Some(Err(error)) => ack.failed(error.to_string()).await,
        None => ack.release().await,
    }
}
