//! Getting and remembering each origin's robots.txt (RFC 9309).

use std::sync::Arc;
use std::time::Duration;

use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use shinchaku_parser::robots::Rules;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{RobotsFile, RobotsVerdict};
use shinchaku_shared::outcome::{Failure, Reason, RobotsDecision};
use shinchaku_shared::time::Time;
use shinchaku_shared::{PRODUCT, address};
use tokio::time::timeout_at;
use url::{Position, Url};

use super::exchange::{Request, Response};
use super::session::Session;
use super::{Halt, Visit, Web, headers, status};
use crate::cache::Entry;
use crate::lock;

/// How long a 5xx or a 429 for robots.txt is remembered. It tells of the server's state, and not of its rules.
const PASSING: Duration = Duration::from_mins(2);
/// Reading a longer file takes long enough to hold up other requests.
const SHORT_FILE_BYTES: usize = 16 << 10;

/// What an origin answered when asked for its robots.txt.
#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    File(String),
    /// There are no rules, for this reason.
    NoFile(String),
    /// The server failed, so nothing may be fetched.
    Unreachable(String),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    reply: Reply,
    fetched: Time,
    is_passing: bool,
}

pub(crate) struct Robots {
    origin: String,
    stored: Stored,
    pub rules: Rules,
    /// `None` without a file.
    pub digest: Option<Digest>,
}

impl Robots {
    async fn read(origin: &str, stored: Stored) -> Result<Arc<Robots>, Failure> {
        let is_short = !matches!(&stored.reply, Reply::File(text) if text.len() > SHORT_FILE_BYTES);
        let mut robots = Robots { origin: origin.to_owned(), stored, rules: Rules::default(), digest: None };
        let read = move || {
            if let Reply::File(text) = &robots.stored.reply {
                robots.rules = Rules::parse_up_to(text.as_bytes(), PRODUCT, text.len());
                robots.digest = Some(Digest::of_parts([&robots.origin, text]));
            }
            Arc::new(robots)
        };
        if is_short { Ok(read()) } else { super::aside(read).await }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.stored.reply {
            Reply::File(text) => Some(text),
            _ => None,
        }
    }

    /// Fails when the server could not say what its rules are.
    pub(crate) fn check_reached(&self) -> Result<(), Failure> {
        let Reply::Unreachable(why) = &self.stored.reply else { return Ok(()) };
        let message = format!("{why}, so nothing on {} may be fetched until it answers again", self.origin);
        Err(Failure::new(Reason::RobotsUnreachable, message))
    }

    /// The decision for a URL, and the refusal if there is one. The text is left out if its digest is `on_record`.
    pub(super) fn decide(&self, url: &Url, on_record: Option<Digest>) -> (RobotsVerdict, Result<(), Failure>) {
        let answer = self.rules.check(url);
        let (decision, note) = match &self.stored.reply {
            Reply::File(_) if answer.allowed => (RobotsDecision::Allowed, None),
            Reply::File(_) => (RobotsDecision::Disallowed, None),
            Reply::NoFile(why) => (RobotsDecision::NoFile, Some(why.clone())),
            Reply::Unreachable(why) => (RobotsDecision::Unreachable, Some(why.clone())),
        };
        let file = self.digest.map(|digest| RobotsFile {
            origin: self.origin.clone(),
            digest,
            fetched: self.stored.fetched,
            text: self.text().filter(|_| on_record != Some(digest)).map(str::to_owned),
        });
        let permission = if answer.allowed {
            self.check_reached()
        } else {
            let (rule, line) = (answer.rule.unwrap_or_default(), answer.line.unwrap_or_default());
            let message = format!("{}/robots.txt disallows {} by \"{rule}\" (line {line})", self.origin, url.path());
            Err(Failure::new(Reason::RobotsDisallowed, message))
        };
        (RobotsVerdict { decision, rule: answer.rule.map(str::to_owned), note, file }, permission)
    }
}

fn robots_url(governed: &Url) -> Url {
    let mut url = governed.clone();
    url.set_path("/robots.txt");
    url.set_query(None);
    url
}

fn cache_key(origin: &str) -> String {
    format!("robots:{origin}")
}

impl Web {
    /// The robots.txt that governs a URL without credentials: from memory, from the cache, or from the site.
    pub(crate) async fn robots(&self, visit: &mut Visit<'_>, url: &Url) -> Result<Arc<Robots>, Halt> {
        self.exchange.clients.route(url, visit.access)?;
        let origin = &url[..Position::BeforePath];
        let in_memory = || lock(&self.robots).get(origin).filter(|robots| self.is_current(&robots.stored));
        // An archive must hold the robots.txt that let its pages be fetched, so a remembered one will not do for it.
        let may_recall = async || !visit.access.archive || self.archive.has_answer(&robots_url(url)).await;
        if let Some(robots) = in_memory()
            && may_recall().await
        {
            return Ok(robots);
        }
        let host = self.hosts.host(address::host(url));
        let only_one = visit.unless_stopping(timeout_at(visit.give_up(), host.robots.lock())).await?;
        let _only_one = only_one.map_err(|_| Halt::NoTurn(host.retry(self.settings.host_delay)))?;
        let may_recall = may_recall().await;
        if let Some(robots) = in_memory().filter(|_| may_recall) {
            return Ok(robots);
        }
        let robots =
            match self.cache.get(cache_key(origin)).await.filter(|stored| may_recall && self.is_current(stored)) {
                Some(stored) => Robots::read(origin, stored).await?,
                None => Box::pin(self.fetch_robots(visit, url)).await?,
            };
        // Parsed rules take a few times the room of their text.
        let weight = 512 + 4 * robots.text().map_or(0, str::len);
        lock(&self.robots).insert(origin.to_owned(), robots.clone(), weight);
        Ok(robots)
    }

    fn lifetime(&self, stored: &Stored) -> Duration {
        if stored.is_passing { PASSING.min(self.settings.robots_ttl) } else { self.settings.robots_ttl }
    }

    fn is_current(&self, stored: &Stored) -> bool {
        Time::now().since(stored.fetched) < self.lifetime(stored)
    }

    async fn fetch_robots(&self, visit: &mut Visit<'_>, governed: &Url) -> Result<Arc<Robots>, Halt> {
        let origin = &governed[..Position::BeforePath];
        let mut url = robots_url(governed);
        // The file is shared by all sources of its origin, so no source's secrets go with the request.
        let (access, limit) = (visit.access, self.settings.max_robots);
        let mut session = Session::default();
        let mut redirects_left = self.settings.max_redirects.max(5);
        loop {
            let session_headers = session.headers(&url)?;
            let request = Request::get(&url, access, session_headers, limit);
            let (response, mut permit) = self.request(visit, &request, self.settings.host_delay).await?;
            session.learn(&url, &response);
            if let Some(next) =
                headers::redirect(response.status, &response.headers, &url).filter(|_| redirects_left > 0)
            {
                permit.end(None).await;
                (url, redirects_left) = (next, redirects_left - 1);
                continue;
            }
            let robots = match stored(&response, limit) {
                Ok(stored) => Robots::read(origin, stored).await,
                Err(failure) => Err(failure),
            };
            if let Ok(robots) = &robots {
                permit.pause = permit.pause.max(self.crawl_delay(robots).unwrap_or_default());
                self.cache
                    .put(vec![Entry::new(cache_key(origin), &robots.stored, self.lifetime(&robots.stored))])
                    .await;
            }
            permit.end(visit.note_retry_after(&url, &response)).await;
            return Ok(robots?);
        }
    }

    pub(super) fn crawl_delay(&self, robots: &Robots) -> Option<Duration> {
        robots.rules.crawl_delay().map(|delay| delay.min(self.settings.max_crawl_delay))
    }
}

fn stored(response: &Response, limit: usize) -> Result<Stored, Failure> {
    let status = response.status;
    let answered = format!("robots.txt answered {}", status::words(status));
    let reply = match status.as_u16() {
        200..300 => match &response.broke {
            Some(failure) => return Err(failure.clone()),
            None => file(response, limit),
        },
        300..400 => Reply::NoFile(format!("{answered}, and its redirects lead to no file")),
        400..500 => Reply::NoFile(answered),
        _ => Reply::Unreachable(answered),
    };
    let is_passing = matches!(reply, Reply::Unreachable(_)) || status == StatusCode::TOO_MANY_REQUESTS;
    Ok(Stored { reply, fetched: Time::now(), is_passing })
}

fn file(response: &Response, limit: usize) -> Reply {
    let bytes = match response.body.decode(limit) {
        Ok(whole) => whole.into_owned(),
        Err(failure) if failure.reason == Reason::TooLarge || response.is_over_limit => {
            let mut start = response.body.start(limit);
            // Half a line would be another rule than the one that was written.
            start.truncate(memchr::memrchr2(b'\n', b'\r', &start).map_or(0, |end| end + 1));
            start
        }
        Err(failure) => return Reply::Unreachable(format!("robots.txt cannot be read ({failure})")),
    };
    Reply::File(String::from_utf8_lossy(&bytes).replace('\0', "\u{fffd}"))
}
