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
            shutdown,
        }
    }

    pub(crate) fn waiting_at_most(self, patience: Duration) -> Visit<'a> {
        Visit { patience: Some(Instant::now() + patience), ..self }
    }

    pub(super) fn give_up(&self) -> Instant {
        self.patience.map_or(self.deadline, |patience| patience.min(self.deadline))
    }

    pub(super) async fn unless_stopping<T>(&self, waiting: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! { biased; done = waiting => Ok(done), () = self.shutdown.cancelled() => Err(Halt::Stopping) }
    }

    /// Records and returns the Retry-After of an error response.
    pub(super) fn note_retry_after(&mut self, url: &Url, response: &Response) -> Option<Duration> {
        let time = headers::retry_after(&response.headers).filter(|_| response.status.as_u16() >= 400)?;
        self.fetch.retry_after = Some((address::host(url).to_owned(), time));
        Some(time)
    }
}
