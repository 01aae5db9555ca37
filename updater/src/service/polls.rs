//! Asking for polls, waiting for them, and their log.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use shinchaku_records::{Page, Paging, Poll, PollRequest, PollsDone, RobotsRecord};
use shinchaku_shared::ids::{PollId, SourceId, TargetId};
use shinchaku_shared::time::Time;
use tokio::time::{Instant, sleep_until, timeout};

use super::paging::Window;
use super::sources::{find, host};
use super::{Error, Result, Updater};
use crate::store::{JobRow, SourceRow, Tx};

const STEP: usize = 5000;
const MOST_AWAITED: usize = 1000;
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// How often a waiter looks for what another updater has committed.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(250);

impl Updater {
    /// Has a source polled ahead of the schedule. The job of an external one waits for the next outside crawler.
    pub(crate) async fn ask_poll(&self, text: &str) -> Result<PollId> {
        let id = find(&mut self.store.read().await?, text).await?.id;
        let mut tx = self.store.write().await?;
        let source = tx.source(id).await?;
        let is_external = source.as_ref().is_some_and(|source| source.options.external);
        let host = if is_external { String::new() } else { polled_host(id, source.as_ref())? };
        let asked = ask(&mut tx, vec![(id, host)]).await?;
        tx.commit().await?;
        asked.first().copied().ok_or_else(|| Error::not_found("the source has been removed"))
    }

    /// Has sources polled ahead of the schedule, and returns the ids of those polls in the order of the sources.
    pub(crate) async fn ask_polls(&self, request: PollRequest) -> Result<Vec<PollId>> {
        self.deliver_before_leaving();
        let mut asked = Vec::new();
        if !request.sources.is_empty() {
            let mut tx = self.store.write().await?;
            let (sources, mut distinct) = (tx.sources(request.sources.clone()).await?, HashSet::new());
            let named = request.sources.iter().filter(|id| distinct.insert(**id));
            let wanted = named.map(|id| Ok((*id, polled_host(*id, sources.get(id))?))).collect::<Result<_>>()?;
            asked = ask(&mut tx, wanted).await?;
            tx.commit().await?;
            return Ok(asked);
        }
        let (due, mut after) = (if request.all { Time(i64::MAX) } else { Time::now() }, SourceId(0));
        loop {
            let mut tx = self.store.write().await?;
            let wanted = tx.pollable(after, due, STEP).await?;
            let last = wanted.last().filter(|_| wanted.len() == STEP).map(|(id, _)| *id);
            asked.extend(ask(&mut tx, wanted).await?);
            tx.commit().await?;
            let Some(last) = last else { return Ok(asked) };
            after = last;
        }
    }

    /// Returns once any of the polls is done, or after some seconds.
    pub(crate) async fn wait_for_polls(&self, ids: &[PollId]) -> Result<PollsDone> {
        if ids.len() > MOST_AWAITED {
            return Err(Error::invalid(format!("ids: at most {MOST_AWAITED} polls can be waited for at once")));
        }
        let (mut commits, start) = (self.store.commits(), Instant::now());
        loop {
            let looked = Instant::now();
            let mut answer = self.ended(ids).await?;
            if ids.is_empty() || !answer.done.is_empty() || !answer.gone.is_empty() {
                return Ok(answer);
            }
            if start.elapsed() >= LONGEST_WAIT || self.stage.shutdown.is_cancelled() {
                // While nothing can be stored no poll can end, and only a person may be able to change that.
                if let Some(cause) = self.stalls.longer_than(LONGEST_WAIT) {
                    return Err(Error::unavailable(cause));
                }
                answer.waiting_for = self.hold_up().await?;
                return Ok(answer);
            }
            // A long list is looked over less often, since that takes longer.
            sleep_until(looked + Duration::from_micros(20) * u32::try_from(ids.len()).unwrap_or(0)).await;
            let _ = timeout(LOOK_AGAIN, commits.changed()).await;
        }
    }

    async fn ended(&self, ids: &[PollId]) -> Result<PollsDone> {
        let mut db = self.store.read().await?;
        // A job becomes a record in one commit, so one that is not open by now has its record or is gone.
        let open: HashSet<PollId> = db.open_jobs(ids).await?.into_iter().collect();
        let ended: Vec<PollId> = ids.iter().copied().filter(|id| !open.contains(id)).collect();
        let (mut polls, mut answer) = (db.polls(ended.clone()).await?, PollsDone::default());
        for id in ended {
            match polls.remove(&id) {
                Some(row) => answer.done.extend(Some(row.poll).filter(|poll| poll.done)),
                None => answer.gone.push(id),
            }
        }
        Ok(answer)
    }

    pub(crate) async fn poll(&self, id: PollId) -> Result<Poll> {
        let mut db = self.store.read().await?;
        if let Some(job) = db.jobs([id]).await?.remove(&id) {
            let url = db.source(job.source).await?.and_then(|source| source.shown_url());
            return Ok(Poll { parent: job.parent, ..Poll::begun(id, job.source, url, Time(id.0 / 1000)) });
        }
        let row = db.polls(vec![id]).await?.remove(&id);
        row.map(|row| row.poll).ok_or_else(|| Error::not_found(format!("there is no poll {id}")))
    }

    /// The poll records of one source or of all, oldest first unless `backwards`.
    pub(crate) async fn poll_log(&self, source: Option<&str>, paging: &Paging, backwards: bool) -> Result<Page<Poll>> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let source = match source {
            Some(text) => Some(find(&mut db, text).await?.id),
            None => None,
        };
        let polls = db.poll_log(source, PollId(window.start(backwards)), backwards, window.reach()).await?;
        Ok(window.page(polls, |poll| poll.id.to_string()))
    }

    /// Every distinct robots.txt of the source's origin, oldest first.
    pub(crate) async fn robots_files(&self, source: &str, paging: &Paging) -> Result<Page<RobotsRecord>> {
        let (window, mut db) = (Window::of(paging)?, self.store.read().await?);
        let origin = find(&mut db, source).await?.url.map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let files = db.robots_files(&origin, window.start(false), window.reach()).await?;
        Ok(window.page(files, |file| file.first_seen.0.to_string()))
    }
}

fn polled_host(id: SourceId, source: Option<&SourceRow>) -> Result<String> {
    let source = source.ok_or_else(|| Error::not_found(format!("there is no source {id}")))?;
    let why = if source.options.external { "is left to an outside crawler" } else { "takes pushes, and has no URL" };
    let refusal = || Error::conflict("not_polled", format!("{} cannot be polled: it {why}", source.label()));
    Some(host(source)).filter(|host| !host.is_empty()).ok_or_else(refusal)
}

/// Makes a waiting job for each source, given with its host, unless it has one. A job that is leased does not count:
/// its request may have been made already.
pub(super) async fn ask(tx: &mut Tx, sources: Vec<(SourceId, String)>) -> Result<Vec<PollId>> {
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    let open = tx.jobs_for(sources.iter().map(|(id, _)| TargetId(id.0)).collect::<Vec<_>>()).await?;
    let waiting: HashMap<_, _> =
        open.iter().filter(|job| job.deadline.is_none()).map(|job| (job.source, job.id)).collect();
    let (mut ids, mut jobs) = (Vec::new(), Vec::new());
    for (source, host) in sources {
        let id = waiting.get(&source).copied().unwrap_or_else(|| PollId(tx.next_id()));
        jobs.push(JobRow { id, source, target: TargetId(source.0), host, ..JobRow::default() });
        ids.push(id);
    }
    let hosts = jobs.iter().map(|job| job.host.clone()).collect();
    tx.put_jobs(jobs).await?;
    tx.wake_hosts(hosts).await?;
    Ok(ids)
}
