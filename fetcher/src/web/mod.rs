//! Getting a URL as a good guest: the address guard, robots.txt and the host's turn, on every hop.

mod budget;
mod exchange;
pub(crate) mod headers;
mod recent;
mod robots;
mod turns;
mod visit;

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use reqwest::{StatusCode, header};
use shinchaku_shared::body::{Body, too_large};
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{RobotsVerdict, Validators};
use shinchaku_shared::outcome::{Failure, Reason, RobotsDecision};
use shinchaku_shared::response::status;
use shinchaku_shared::settings::Settings;
use shinchaku_shared::time::Time;
use shinchaku_shared::{address, process};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use self::exchange::{Exchange, Request, Response, Unanswered};
use self::recent::Recent;
use self::robots::Robots;
use self::turns::{Refusal, Turn, Turns};
pub(crate) use self::visit::{Halt, Visit};
use crate::cache::Cache;

const ROBOTS_IN_MEMORY_BYTES: usize = 8 << 20;
const IDLE_SOCKETS: usize = 1024;
/// Open files that are left to the database, the queue and the API.
const OTHER_FILES: usize = 128;
/// How much of an error page is decompressed to learn its size.
const ERROR_PAGE_BYTES: usize = 1 << 20;

pub(crate) struct Web {
    pub settings: Arc<Settings>,
    pub cache: Cache,
    exchange: Exchange,
    turns: Turns,
    robots: Mutex<Recent<Arc<Robots>>>,
    concurrency: usize,
    in_flight: Semaphore,
}

/// A 2xx response with its whole body, or a 304 to our validators.
pub(crate) struct Answer {
    /// After redirects, and without credentials.
    pub url: Url,
    pub response: Response,
    /// `None` only when robots.txt is being ignored, and could not be had.
    pub robots: Option<Arc<Robots>>,
}

impl Answer {
    pub(crate) fn robots_digest(&self) -> Option<Digest> {
        self.robots.as_ref()?.digest
    }
}

impl Web {
    pub(crate) fn new(settings: Arc<Settings>, cache: Cache) -> Web {
        let files = usize::try_from(process::open_files()).unwrap_or(usize::MAX).saturating_sub(OTHER_FILES).max(8);
        let idle_sockets = IDLE_SOCKETS.min(files / 4);
        let concurrency = usize::from(settings.concurrency).min(files - idle_sockets);
        if concurrency < usize::from(settings.concurrency) {
            tracing::warn!(
                "the limit on open files allows only {concurrency} requests at once; raise it with ulimit -n"
            );
        }
        Web {
            exchange: Exchange::new(&settings, idle_sockets),
            turns: Turns::new(cache.clone()),
            robots: Mutex::new(Recent::new(ROBOTS_IN_MEMORY_BYTES)),
            concurrency,
            in_flight: Semaphore::new(concurrency),
            settings,
            cache,
        }
    }

    /// How many jobs may wait for their turn, beyond those in flight.
    fn waiting_room(&self) -> usize {
        self.concurrency.clamp(8, 512)
    }

    /// How many jobs are worth having in hand.
    pub(crate) fn capacity(&self) -> u16 {
        u16::try_from(self.concurrency + self.waiting_room()).unwrap_or(u16::MAX)
    }

    /// Lets go of idle sockets and rested hosts.
    pub(crate) fn sweep(&self) {
        self.exchange.sweep();
        self.turns.sweep();
    }

    pub(crate) async fn restore_pauses(&self) {
        self.turns.restore().await;
    }

    pub(crate) async fn save_pauses(&self) {
        self.turns.save().await;
    }

    pub(crate) async fn get(&self, visit: &mut Visit<'_>, url: &Url) -> Result<Answer, Halt> {
        self.get_if_changed(visit, url, |_, _| None).await
    }

    /// Follows redirects to a document. `validators` is asked at each hop, given its URL and its robots.txt's digest.
    pub(crate) async fn get_if_changed<'v>(
        &self,
        visit: &mut Visit<'_>,
        url: &Url,
        validators: impl Fn(&Url, Option<Digest>) -> Option<&'v Validators>,
    ) -> Result<Answer, Halt> {
        let mut url = bare(url.clone());
        let host = self.turns.host(address::host(&url));
        // A visitor holds its host twice. No host may fill more than half of the waiting room.
        if visit.patience.is_some() && Arc::strong_count(&host) > self.waiting_room() + 2 {
            return Err(Halt::NoTurn(host.retry(self.settings.host_delay)));
        }
        let (access, wants_feed, limit) = (visit.access, visit.wants_feed, self.settings.max_document);
        let mut is_permanent = true;
        for _ in 0..=self.settings.max_redirects {
            let robots = self.permission(visit, &url).await?;
            visit.fetch.crawl_delay = robots.as_ref().and_then(|robots| self.crawl_delay(robots));
            let pause = self.settings.host_delay.max(visit.fetch.crawl_delay.unwrap_or_default());
            let validators = validators(&url, robots.as_ref().and_then(|robots| robots.digest))
                .filter(|validators| **validators != Validators::default());
            let request = Request { url: &url, access, is_personal: true, wants_feed, validators, limit };
            let (response, turn) = self.request(visit, &request, pause).await?;
            turn.end(visit.note_retry_after(&url, &response)).await;
            let Some(next) = redirect(&response, &url) else {
                self.accept(visit, &url, &response, validators.is_some()).await?;
                return Ok(Answer { url, response, robots });
            };
            is_permanent &= matches!(response.status, StatusCode::MOVED_PERMANENTLY | StatusCode::PERMANENT_REDIRECT);
            (visit.fetch.redirected_to, visit.fetch.permanent) = (Some(next.clone()), is_permanent);
            url = next;
        }
        let limit = self.settings.max_redirects;
        let message = format!("the address redirects more than {limit} times (SHINCHAKU_MAX_REDIRECTS)");
        Err(Failure::new(Reason::TooManyRedirects, message).into())
    }

    /// Asks robots.txt about one hop, and records the decision.
    async fn permission(&self, visit: &mut Visit<'_>, url: &Url) -> Result<Option<Arc<Robots>>, Halt> {
        let (mut verdict, permission, robots) = match self.robots(visit, url).await {
            Ok(robots) => {
                let (verdict, permission) = robots.decide(url, visit.robots_on_record);
                (verdict, permission, Some(robots))
            }
            Err(Halt::Failed(failure)) if failure.reason.is_network() => {
                let note = Some(failure.message.clone());
                let verdict = RobotsVerdict { decision: RobotsDecision::Unreachable, rule: None, note, file: None };
                (verdict, Err(Failure { message: format!("{failure}, when asked for robots.txt"), ..failure }), None)
            }
            Err(halt) => return Err(halt),
        };
        let excuse = visit.access.excuse(url).map(str::to_owned);
        let permission = if excuse.is_some() { Ok(()) } else { permission };
        if excuse.is_some() {
            (verdict.decision, verdict.note) = (RobotsDecision::Overridden, excuse);
        }
        visit.fetch.robots = Some(verdict);
        Ok(permission.map(|()| robots)?)
    }

    /// Makes one request in the host's turn, which the caller ends.
    async fn request(
        &self,
        visit: &mut Visit<'_>,
        request: &Request<'_>,
        pause: Duration,
    ) -> Result<(Response, Turn), Halt> {
        let mut may_repeat = true;
        loop {
            let host = address::host(request.url);
            let slot = visit.unless_stopping(self.turns.take(host, pause, visit.give_up(), &self.in_flight)).await?;
            let (turn, permit) = slot.map_err(|refusal| match refusal {
                Refusal::Later(wait) => Halt::NoTurn(wait),
                Refusal::Closed(left) => {
                    visit.fetch.retry_after = Some((host.to_owned(), left));
                    let until = (Time::now() + left).plain();
                    Failure::new(Reason::RateLimited, format!("{host} has asked us to stay away until {until}")).into()
                }
            })?;
            visit.patience = None;
            if visit.fetch.redirected_to.is_none() {
                (visit.fetch.at, visit.fetch.took) = (Time::now(), Duration::ZERO);
            }
            let began = Instant::now();
            let sent = turn.during(Box::pin(self.exchange.send(request))).await;
            drop(permit);
            visit.fetch.took += began.elapsed();
            let Unanswered { failure, was_stale } = match sent {
                Ok(response) => return Ok((response, turn)),
                Err(unanswered) => unanswered,
            };
            turn.end(None).await;
            if !(was_stale && std::mem::take(&mut may_repeat)) {
                return Err(failure.into());
            }
        }
    }

    /// Records the last response of a visit, and fails unless it is a whole document or a true 304.
    async fn accept(
        &self,
        visit: &mut Visit<'_>,
        url: &Url,
        response: &Response,
        was_conditional: bool,
    ) -> Result<(), Failure> {
        let fetch = &mut visit.fetch;
        fetch.status = Some(response.status.as_u16());
        fetch.content_type = headers::text(&response.headers, header::CONTENT_TYPE);
        let is_document = response.status.is_success() && !status::announces_challenge(&response.headers);
        let failure = if response.status == StatusCode::NOT_MODIFIED && was_conditional {
            None
        } else if !is_document {
            let (body, is_whole) = (response.body.clone(), !response.is_over_limit && response.broke.is_none());
            let page = aside(move || body.start(ERROR_PAGE_BYTES)).await?;
            fetch.bytes = (is_whole && page.len() < ERROR_PAGE_BYTES).then_some(page.len() as u64);
            Some(status::refusal(response.status, &response.headers, &page, shinchaku_parser::page::is_challenge))
        } else if response.is_over_limit {
            Some(too_large(self.settings.max_document))
        } else {
            response.broke.clone()
        };
        if let Some(failure) = failure {
            fetch.excerpt = Some(response.body.excerpt()).filter(|excerpt| !excerpt.is_empty());
            return Err(failure);
        }
        fetch.validators = headers::validators(&response.headers);
        fetch.fresh_for = headers::fresh_for(&response.headers);
        let links = headers::links(&response.headers, url);
        let link = |relation| links.iter().find(|link| link.is(relation)).map(|link| link.url.clone());
        (fetch.hub, fetch.topic) = (link("hub"), link("self"));
        Ok(())
    }

    /// Decompresses a body, and hands it to `work`, away from the threads that do I/O.
    pub(crate) async fn open<T: Send + 'static>(
        &self,
        body: Body,
        work: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let limit = self.settings.max_document;
        aside(move || body.decode(limit).map(|document| work(&document))).await?
    }
}

/// Runs work that takes CPU time and memory on a thread of its own, one piece for each core at a time.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    static CORES: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from).min(4)));
    let _core = CORES.acquire().await;
    (tokio::task::spawn_blocking(work).await)
        .map_err(|error| Failure::new(Reason::Internal, format!("the response could not be examined: {error}")))
}

pub(crate) fn is_fetchable(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.has_host()
}

/// A URL without its credentials and fragment.
pub(crate) fn bare(mut url: Url) -> Url {
    url.set_fragment(None);
    shinchaku_shared::address::without_credentials(&url)
}

fn redirect(response: &Response, from: &Url) -> Option<Url> {
    if !matches!(response.status.as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    from.join(&headers::text(&response.headers, header::LOCATION)?).ok().filter(is_fetchable).map(bare)
}
