//! One job, from the cache record to the message for the next stage.

use std::time::Duration;

use reqwest::StatusCode;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Document, Fetch, Finding, Job, Kind, Report};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::{self, Shutdown};
use shinchaku_shared::queue::Queue;
use shinchaku_shared::time::Time;
use url::{Position, Url};

use crate::body_hash::body_hash;
use crate::cache::{Hashed, Record};
use crate::control::Referee;
use crate::web::{Answer, Halt, Visit, Web};

/// How long a job waits for its host's turn before it is handed back.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// The waits between looks for a receipt that may be on its way, in milliseconds.
const RECEIPT_WAITS: [u64; 6] = [5, 15, 30, 50, 100, 200];
/// A document up to this size is hashed sooner than it is handed to another thread.
const SMALL_DOCUMENT_BYTES: usize = 256 << 10;

pub(crate) struct Poller {
    pub web: Web,
    queue: Queue,
    shutdown: Shutdown,
    referee: Referee,
    name: String,
}

/// The fetcher began to stop before the job had its turn.
pub(crate) struct NotBegun;

/// What a response means for a job.
enum Seen {
    Known(Finding),
    /// The body has to be read. With it go the fingerprints of the last committed one.
    Changed(Box<Answer>, Vec<Digest>),
}

impl Poller {
    pub(crate) fn new(web: Web, queue: Queue, shutdown: Shutdown) -> Poller {
        Poller { web, queue, shutdown, referee: Referee::default(), name: process::name() }
    }

    /// Does a job, and returns once the queue has its document or report. One that is past its deadline is dropped.
    ///
    /// `after_death` says that a fetcher has died with it in hand. It then waits out the turn which that one left
    /// behind: handed back, it would be leased anew, and the deaths that it causes would never add up.
    pub(crate) async fn poll(&self, job: Job, after_death: bool) -> Result<(), NotBegun> {
        if Time::now() > job.ticket.deadline {
            tracing::debug!(poll = %job.ticket.poll, "dropped a job whose lease has run out");
            return Ok(());
        }
        let longest_pause = job.pace.max(self.web.settings.max_crawl_delay);
        let patience = if after_death { longest_pause.saturating_add(PATIENCE * 2) } else { PATIENCE };
        let mut visit = Visit::new(&job.access, job.ticket.deadline, &self.shutdown).waiting_at_most(patience);
        (visit.wants_feed, visit.robots_on_record) = (job.read_as.kind == Kind::Feed, job.robots);
        let seen = self.look(&job, &mut visit).await;
        let mut fetch = Fetch { fetcher: self.name.clone(), ..visit.fetch };
        let finding = match seen {
            Ok(Seen::Known(finding)) => finding,
            Ok(Seen::Changed(answer, seen)) => match self.pass_on(&job, fetch, *answer, seen).await {
                Ok(()) => return Ok(()),
                Err(refused) => {
                    fetch = refused.0;
                    Finding::Failed(refused.1)
                }
            },
            Err(Halt::Stopping) => return Err(NotBegun),
            Err(Halt::NoTurn(wait)) if fetch.redirected_to.is_none() => Finding::HandedBack { wait },
            Err(Halt::Failed(failure)) if failure.reason.is_network() => {
                fetch.blame = Box::pin(self.referee.blame(&self.web, &job, &self.shutdown)).await;
                Finding::Failed(failure)
            }
            Err(halt) => Finding::Failed(halt.into()),
        };
        if matches!(finding, Finding::Failed(_)) {
            (fetch.validators, fetch.body_hash) = Default::default();
        }
        if let Err(error) = self.queue.send(&Report { ticket: job.ticket, fetch, finding }).await {
            tracing::warn!("a report was not sent, so its lease will run out: {error}");
        }
        Ok(())
    }

    async fn look(&self, job: &Job, visit: &mut Visit<'_>) -> Result<Seen, Halt> {
        let (record, hashed) = self.recall(job).await;
        // Validators mean something only where they came from, which the hash of the committed body vouches for.
        let vouched = record.as_ref().zip(hashed).filter(|(record, hashed)| record.body_hash == Some(hashed.body_hash));
        let validators = |url: &Url, robots| {
            vouched.filter(|(_, hashed)| hashed.place == place(job, url, robots)).map(|(record, _)| &record.validators)
        };
        let answer = self.web.get_if_changed(visit, &job.url, validators).await?;
        if answer.response.status == StatusCode::NOT_MODIFIED {
            return Ok(Seen::Known(Finding::NotModified));
        }
        let fetch = &mut visit.fetch;
        let hashed = self.hash(job, &answer, fetch, hashed).await;
        let hashed = hashed.inspect_err(|_| fetch.excerpt = Some(answer.response.body.excerpt()))?;
        (fetch.body_hash, fetch.bytes) = (Some(hashed.body_hash), Some(hashed.bytes));
        Ok(match record {
            Some(record) if record.body_hash == fetch.body_hash => {
                Seen::Known(Finding::SameBody { new_validators: record.validators != fetch.validators })
            }
            Some(record) if job.read_as.kind != Kind::Sitemap || answer.robots_digest() == job.robots => {
                Seen::Changed(Box::new(answer), record.seen)
            }
            _ => Seen::Changed(Box::new(answer), Vec::new()),
        })
    }

    async fn recall(&self, job: &Job) -> (Option<Record>, Option<Hashed>) {
        let Some(stamp) = job.ticket.stamp else { return (None, None) };
        let cache = &self.web.cache;
        let mut found = cache.recall(job.ticket.target, stamp).await;
        for wait in RECEIPT_WAITS {
            if found.0.is_some() || !job.fresh_stamp || cache.shared().is_some_and(|redis| !redis.is_up()) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(wait)).await;
            found = cache.recall(job.ticket.target, stamp).await;
        }
        found
    }

    async fn hash(&self, job: &Job, answer: &Answer, fetch: &Fetch, last: Option<Hashed>) -> Result<Hashed, Failure> {
        let (body, kind, limit) = (&answer.response.body, job.read_as.kind, self.web.settings.max_document);
        let place = place(job, &answer.url, answer.robots_digest());
        // The same bytes are other entries under another charset.
        let content_type = fetch.content_type.as_deref().unwrap_or_default();
        let context = Digest::of_parts([&place.0.to_le_bytes(), content_type.as_bytes()]);
        let wire = Digest::of_parts([&context.0.to_le_bytes()[..], &[body.coding as u8], &body.bytes]);
        if let Some(last) = last.filter(|last| last.wire == wire && last.bytes <= limit as u64) {
            return Ok(last);
        }
        let hash = move |document: &[u8]| Hashed {
            wire,
            place,
            body_hash: body_hash(document, kind, context),
            bytes: document.len() as u64,
        };
        let is_small = body.bytes.len() <= SMALL_DOCUMENT_BYTES / 4;
        let hashed = match is_small.then(|| body.decode(limit.min(SMALL_DOCUMENT_BYTES))) {
            Some(Ok(document)) => hash(&document),
            _ => self.web.open(body.clone(), hash).await?,
        };
        // A body that differs on every poll without having changed would be noted every time, and never met again.
        if last.is_none_or(|last| last.body_hash != hashed.body_hash) {
            self.web.cache.note(job.ticket.target, hashed).await;
        }
        Ok(hashed)
    }

    /// Sends a body to the parsers, as it came.
    async fn pass_on(
        &self,
        job: &Job,
        fetch: Fetch,
        answer: Answer,
        seen: Vec<Digest>,
    ) -> Result<(), Box<(Fetch, Failure)>> {
        let Answer { url, response, robots } = answer;
        let is_bound = job.read_as.kind == Kind::Sitemap && job.access.excuse(&url).is_none();
        let robots = robots.filter(|_| is_bound).and_then(|robots| robots.text().map(str::to_owned));
        let (ticket, read_as) = (job.ticket.clone(), job.read_as.clone());
        let document = Document { ticket, url, read_as, fetch, body: response.body, seen, robots };
        let sent = self.queue.send(&document).await;
        drop(response.share);
        sent.map_err(|error| {
            let failure = Failure::new(Reason::TooLarge, format!("the document is too large for the queue: {error}"));
            Box::new((document.fetch, failure))
        })
    }
}

/// What makes a body another document even when its bytes are the same: the base of its links and, for a sitemap, the
/// robots.txt that decides which of them are entries. The query is left out, since signed ones differ on every poll.
fn place(job: &Job, url: &Url, robots: Option<Digest>) -> Digest {
    let kind = job.read_as.kind;
    let robots = robots.filter(|_| kind == Kind::Sitemap).unwrap_or_default();
    Digest::of_parts([kind.as_str().as_bytes(), url[..Position::AfterPath].as_bytes(), &robots.0.to_le_bytes()])
}
