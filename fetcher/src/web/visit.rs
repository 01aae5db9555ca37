//! One attempt to get a document: its rights, its time, and the record of what it met.

use std::time::Duration;

use shinchaku_shared::address;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Access, Fetch};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::process::Shutdown;
use shinchaku_shared::time::Time;
use tokio::time::Instant;
use url::Url;

use super::exchange::Response;
use super::headers;
use super::host_permits::HostPermit;

/// How long a job waits for its host's turn before it is handed back.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// Why a visit ended without a document.
#[derive(Debug)]
pub(crate) enum Halt {
    Failed(Failure),
    /// The host's turn did not come in time; it may after this long.
    NoTurn(Duration),
    Stopping,
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Halt {
        Halt::Failed(failure)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Failure {
        match halt {
            Halt::Failed(failure) => failure,
            Halt::NoTurn(_) => Failure::new(
                Reason::Timeout,
                "time ran out during the pause that the host is owed (SHINCHAKU_HOST_DELAY, or its Crawl-delay)",
            ),
            Halt::Stopping => Failure::new(Reason::Internal, "the fetcher is stopping; try again"),
        }
    }
}

pub(crate) struct Visit<'a> {
    pub access: &'a Access,
    pub wants_feed: bool,
    /// The digest of the robots.txt whose text need not be reported.
    pub robots_on_record: Option<Digest>,
    pub fetch: Fetch,
    /// No request starts after this.
    pub(super) deadline: Instant,
    /// How long the first request waits for its turn. Later ones wait until the deadline: a job that was handed back
    /// after each redirect would never end.
    pub(super) patience: Option<Instant>,
    /// Whether it keeps its turn at a host from one request to the next, until [`Visit::end_turn`].
    pub keeps_turn: bool,
    pub(super) turn: Option<HostPermit>,
    shutdown: &'a Shutdown,
}

impl<'a> Visit<'a> {
    pub(crate) fn new(access: &'a Access, deadline: Time, shutdown: &'a Shutdown) -> Visit<'a> {
        let now = Time::now();
        Visit {
            access,
            wants_feed: false,
            robots_on_record: None,
            fetch: Fetch { at: now, ..Fetch::default() },
            deadline: Instant::now() + deadline.since(now),
            patience: None,
            keeps_turn: false,
            turn: None,
            shutdown,
        }
    }

    pub(crate) fn waiting_at_most(self, patience: Duration) -> Visit<'a> {
        Visit { patience: Some(Instant::now() + patience), ..self }
    }

    pub(crate) fn give_up(&self) -> Instant {
        self.patience.map_or(self.deadline, |patience| patience.min(self.deadline))
    }

    pub(crate) async fn unless_stopping<T>(&self, waiting: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! { biased; done = waiting => Ok(done), () = self.shutdown.cancelled() => Err(Halt::Stopping) }
    }

    /// A visit with the same rights and a record of its own, which takes over the turn that this one has, if any.
    pub(crate) fn hand_over_turn(&mut self) -> Visit<'a> {
        let (deadline, turn) = (self.deadline, self.turn.take());
        Visit { deadline, keeps_turn: true, turn, ..Visit::new(self.access, Time::now(), self.shutdown) }
    }

    /// Keeps the turn, if it has one, from running out while `work` runs.
    pub(crate) async fn keeping_turn<T>(&mut self, work: impl Future<Output = T>) -> T {
        match &mut self.turn {
            Some(permit) => permit.during(work).await,
            None => work.await,
        }
    }

    pub(crate) async fn end_turn(&mut self) {
        if let Some(permit) = self.turn.take() {
            permit.end(None).await;
        }
    }

    /// Ends the permit with which a response was got, or keeps it for the next request.
    pub(super) async fn end_request(&mut self, permit: HostPermit, url: &Url, response: &Response) {
        match self.note_retry_after(url, response) {
            None if self.keeps_turn => self.turn = Some(permit),
            retry_after => permit.end(retry_after).await,
        }
    }

    /// Records that the visit goes on at another address. The move is permanent only if each of its steps is.
    pub(crate) fn note_redirect(&mut self, to: &Url, is_permanent: bool) {
        let fetch = &mut self.fetch;
        fetch.permanent = is_permanent && (fetch.permanent || fetch.redirected_to.is_none());
        fetch.redirected_to = Some(to.clone());
    }

    /// Records and returns the Retry-After of an error response.
    pub(super) fn note_retry_after(&mut self, url: &Url, response: &Response) -> Option<Duration> {
        let time = headers::retry_after(&response.headers).filter(|_| response.status.as_u16() >= 400)?;
        self.fetch.retry_after = Some((address::host(url).to_owned(), time));
        Some(time)
    }
}
