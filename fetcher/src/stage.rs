//! The stage: jobs, receipts and inquiries in, until the shutdown.

use std::sync::Arc;
use std::time::Duration;

use shinchaku_shared::message::{Discovery, Inquiry, Job, Receipts, RenderInquiry, RenderJob};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::queue::{Ack, Inbox, Message, Request};
use shinchaku_shared::worker::{Running, Stage};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use crate::cache::Cache;
use crate::discovery::discover;
use crate::poll::{NotBegun, Poller};
use crate::web::Web;

const RECEIPTS_IN_HAND: u16 = 64;
const INQUIRIES_AT_ONCE: usize = 32;
/// Most of them find no free browser and are handed back, so that no lease runs out in a long queue.
const RENDER_JOBS_IN_HAND: u16 = 256;
const TEND_EVERY: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// How long, at the shutdown, a job gets to finish its request and be taken by the queue.
const GRACE: Duration = Duration::from_secs(8);

/// Runs the stage until the shutdown. Before it returns, the receipts in its inbox are in the cache, and on disk.
#[inline(never)]
pub fn run(stage: Stage, cache: Cache) -> Running {
    Box::pin(work(stage, cache))
}

async fn work(stage: Stage, cache: Cache) -> anyhow::Result<()> {
    let mut trouble = None;
    tend(&stage, &cache, &mut trouble).await;
    let web = Web::new(stage.settings.clone(), cache.clone());
    web.restore_pauses().await;
    let poller = Arc::new(Poller::new(web, stage.queue.clone(), stage.shutdown.clone()));
    let (tasks, idle) = (TaskTracker::new(), Shutdown::new());
    // In one process the updater stops first, and hands the open jobs back: nobody waits for their reports.
    let grace = if cache.shared().is_some() { GRACE } else { Duration::ZERO };
    let work = async {
        let rendering = async {
            if poller.renderer.has_browser() {
                let jobs = take_jobs::<RenderJob>(&stage, &poller, RENDER_JOBS_IN_HAND, &tasks, grace);
                tokio::join!(jobs, take_inquiries::<RenderInquiry>(&stage, &poller, &tasks));
            }
        };
        let jobs = take_jobs::<Job>(&stage, &poller, poller.web.capacity(), &tasks, grace);
        tokio::join!(jobs, take_inquiries::<Inquiry>(&stage, &poller, &tasks), rendering);
        tasks.wait().await;
        idle.cancel();
    };
    let tending = async {
        while idle.run_until_cancelled(sleep(TEND_EVERY)).await.is_some() {
            tend(&stage, &cache, &mut trouble).await;
        }
    };
    let sweeping = async {
        while idle.run_until_cancelled(sleep(SWEEP_EVERY)).await.is_some() {
            poller.web.sweep();
            poller.renderer.sweep();
        }
    };
    // A failure is logged, and fails the polls of the sources that are archived.
    let mending = async { _ = poller.web.archive.resume().await };
    tokio::join!(work, mending, tending, sweeping, take_receipts(stage.queue.inbox(RECEIPTS_IN_HAND), &cache, &idle));
    if cache.shared().is_none() {
        poller.web.save_pauses().await;
        tend(&stage, &cache, &mut trouble).await;
    }
    Ok(())
}

async fn tend(stage: &Stage, cache: &Cache, last: &mut Option<String>) {
    let trouble = cache.tend().await;
    if trouble != *last {
        match &trouble {
            Some(trouble) => tracing::warn!("{trouble}"),
            None => tracing::info!("the cache is in use again"),
        }
        stage.set_trouble(trouble.clone());
        *last = trouble;
    }
}

async fn take_jobs<M>(stage: &Stage, poller: &Arc<Poller>, in_hand: u16, tasks: &TaskTracker, grace: Duration)
where
    M: Message + Into<Job>,
{
    let mut jobs = stage.queue.inbox::<M>(in_hand);
    let overdue = Shutdown::new();
    while let Some((job, ack)) = stage.shutdown.run_until_cancelled(jobs.next()).await {
        let (poller, overdue) = (poller.clone(), overdue.clone());
        tasks.spawn(async move {
            tokio::select! {
                biased;
                polled = Box::pin(poller.poll(job.into(), ack.has_seen_crash())) => match polled {
                    Ok(()) => ack.done().await,
                    Err(NotBegun) => ack.release().await,
                },
                () = overdue.cancelled() => ack.release().await,
            }
        });
    }
    // The inbox stays open while its jobs are in hand, so that they can be acknowledged.
    tasks.close();
    if tokio::time::timeout(grace, tasks.wait()).await.is_err() {
        overdue.cancel();
        tasks.wait().await;
    }
}

async fn take_inquiries<R>(stage: &Stage, poller: &Arc<Poller>, tasks: &TaskTracker)
where
    R: Request<Reply = Discovery> + Into<Inquiry>,
{
    let mut inquiries = stage.queue.requests::<R>();
    let places = Arc::new(Semaphore::new(INQUIRIES_AT_ONCE));
    while let Some((place, (inquiry, replier))) = (stage.shutdown)
        .run_until_cancelled(async { (places.clone().acquire_owned().await, inquiries.next().await) })
        .await
    {
        let (poller, shutdown) = (poller.clone(), stage.shutdown.clone());
        tasks.spawn(async move {
            let discovery = discover(&poller.web, &poller.renderer, &inquiry.into(), &shutdown).await;
            // An answer expires, so one that the queue does not take soon is of no use.
            let _ = tokio::time::timeout(GRACE, replier.reply(&discovery)).await;
            drop(place);
        });
    }
}

/// Applies receipts, as many at a time as are waiting, until the stage is idle and none is left.
async fn take_receipts(mut inbox: Inbox<Receipts>, cache: &Cache, idle: &Shutdown) {
    while let Some(first) = idle.run_until_cancelled(inbox.next()).await {
        apply(first, &mut inbox, cache).await;
    }
    let draining = async {
        while let Some(first) = inbox.try_next() {
            apply(first, &mut inbox, cache).await;
        }
    };
    // In a cluster that works on, receipts never stop coming; the other fetchers take the rest.
    let _ = tokio::time::timeout(GRACE, draining).await;
}

async fn apply(first: (Receipts, Ack), inbox: &mut Inbox<Receipts>, cache: &Cache) {
    let waiting = std::iter::from_fn(|| inbox.try_next()).take(RECEIPTS_IN_HAND.into());
    let (batches, acks): (Vec<_>, Vec<_>) = std::iter::once(first).chain(waiting).unzip();
    cache.apply(batches.into_iter().flat_map(|batch| batch.0).collect()).await;
    for ack in acks {
        ack.done().await;
    }
}
