//! One request and its response, within the limits of time and size.

use std::sync::Mutex;
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder, StatusCode};
use shinchaku_shared::body::{Body, Coding};
use shinchaku_shared::duration;
use shinchaku_shared::guard::{self, Guard};
use shinchaku_shared::message::{Access, Validators};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::settings::Settings;
use tokio::time::{Instant, timeout_at};
use url::{Position, Url};

use super::budget::{Budget, Share};
use super::headers;
use super::recent::Recent;
use crate::lock;

const ACCEPT: &str =
    "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8";
/// For pages, sitemaps and robots.txt: a server that negotiates must not answer these with its feed.
const ACCEPT_ANY: &str = "*/*";
/// How much is read of a response that is not the document.
const ERROR_BODY_BYTES: usize = 1 << 20;

pub(super) struct Request<'a> {
    /// Holds no credentials.
    pub url: &'a Url,
    pub access: &'a Access,
    /// Whether the source's headers and credentials go with it, if it is to the source's origin.
    pub is_personal: bool,
    pub wants_feed: bool,
    pub validators: Option<&'a Validators>,
    /// How much of a 2xx body is read.
    pub limit: usize,
}

pub(crate) struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
    /// Whether the body went on past the limit.
    pub is_over_limit: bool,
    /// Why the body ended early, if it did.
    pub broke: Option<Failure>,
    pub share: Share,
}

/// A request that got no response.
pub(super) struct Unanswered {
    pub failure: Failure,
    /// Whether the cause may be only that the server had closed a connection that we kept.
    pub was_stale: bool,
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        Unanswered { failure, was_stale: false }
    }
}

pub(super) struct Exchange {
    /// A client for each origin, with one idle socket at most: the HTTP library has no bound over all hosts. One that
    /// is at work is not here, or a thousand slow answers would push each other's sockets out.
    clients: Mutex<Recent<Client>>,
    budget: Budget,
    guard: Guard,
    user_agent: String,
    timeout: Duration,
}

impl Exchange {
    pub(super) fn new(settings: &Settings, idle_sockets: usize) -> Exchange {
        Exchange {
            clients: Mutex::new(Recent::new(idle_sockets)),
            budget: Budget::new(),
            guard: settings.allow_private.clone(),
            user_agent: settings.user_agent(),
            timeout: settings.timeout,
        }
    }

    /// Closes the sockets that have been idle since the last call.
    pub(super) fn sweep(&self) {
        lock(&self.clients).age();
    }

    /// Refuses a URL whose host is an IP address that this source may not reach.
    pub(super) fn admit(&self, url: &Url, access: &Access) -> Result<(), Failure> {
        if is_exempt(url, access) { Ok(()) } else { self.guard.check(url) }
    }

    fn new_client(&self, is_exempt: bool) -> Result<Client, Failure> {
        let builder = if is_exempt { Guard::open().client() } else { self.guard.client() };
        (builder.user_agent(&self.user_agent).pool_max_idle_per_host(1).pool_idle_timeout(None))
            .tcp_keepalive(None)
            .tcp_keepalive_interval(None)
            .tcp_keepalive_retries(None)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http2_initial_stream_window_size(512 << 10)
            .build()
            .map_err(|error| guard::explain(&error))
    }

    pub(super) async fn send(&self, request: &Request<'_>) -> Result<Response, Unanswered> {
        self.admit(request.url, request.access)?;
        let is_exempt = is_exempt(request.url, request.access);
        // A socket that one source was allowed to open must not serve another.
        let key = [if is_exempt { "+" } else { "-" }, &request.url[..Position::BeforePath]].concat();
        let kept = lock(&self.clients).take(&key);
        let was_used = kept.is_some();
        let client = kept.map_or_else(|| self.new_client(is_exempt), Ok)?;
        let deadline = Instant::now() + self.timeout;
        match timeout_at(deadline, build(&client, request)?.send()).await {
            Ok(Ok(response)) => {
                let response = self.read(response, request.limit, deadline).await;
                lock(&self.clients).insert(key, client, 1);
                Ok(response)
            }
            Ok(Err(error)) => {
                let failure = guard::explain(&error);
                let was_stale = was_used && failure.reason == Reason::Connection && !error.is_connect();
                Err(Unanswered { failure, was_stale })
            }
            Err(_) => Err(self.late("did not answer").into()),
        }
    }

    async fn read(&self, mut response: reqwest::Response, limit: usize, mut deadline: Instant) -> Response {
        let status = response.status();
        let limit = if status.is_success() { limit } else { ERROR_BODY_BYTES };
        let (mut bytes, mut share, mut broke) = (Vec::new(), Share::default(), None);
        while bytes.len() <= limit && broke.is_none() {
            match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(chunk))) => bytes.extend_from_slice(&chunk),
                Ok(Ok(None)) => break,
                Ok(Err(error)) => broke = Some(guard::explain(&error)),
                Err(_) => broke = Some(self.late("did not finish its answer")),
            }
            if !share.covers(bytes.len()) {
                // Waiting for our own memory is not the site's time.
                let since = Instant::now();
                self.budget.grow(&mut share, bytes.len()).await;
                deadline += since.elapsed();
            }
        }
        let headers = std::mem::take(response.headers_mut());
        let coding =
            headers::text(&headers, header::CONTENT_ENCODING).map_or(Coding::Identity, |it| Coding::named(&it));
        let is_over_limit = bytes.len() > limit;
        Response { status, headers, body: Body { coding, bytes: bytes.into() }, is_over_limit, broke, share }
    }

    fn late(&self, what: &str) -> Failure {
        let limit = duration::show(self.timeout);
        Failure::new(Reason::Timeout, format!("the server {what} within {limit} (SHINCHAKU_TIMEOUT)"))
    }
}

fn is_exempt(url: &Url, access: &Access) -> bool {
    access.allow_private && access.is_own_host(url)
}

fn build(client: &Client, request: &Request<'_>) -> Result<RequestBuilder, Failure> {
    let (mut url, home) = (request.url.clone(), &request.access.home);
    let mut headers = HeaderMap::with_capacity(6);
    headers.insert(header::ACCEPT, HeaderValue::from_static(if request.wants_feed { ACCEPT } else { ACCEPT_ANY }));
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, br, zstd"));
    if let Some(Validators { etag, last_modified }) = request.validators {
        for (name, value) in [(header::IF_NONE_MATCH, etag), (header::IF_MODIFIED_SINCE, last_modified)] {
            headers.extend(value.as_ref().and_then(|value| Some((name, HeaderValue::from_bytes(value).ok()?))));
        }
    }
    let is_home = (url.scheme(), url.host(), url.port()) == (home.scheme(), home.host(), home.port());
    if request.is_personal && is_home {
        // The client moves these into an Authorization header. They fail only for a URL without a host.
        let _ = (url.set_username(home.username()), url.set_password(home.password()));
        headers.extend(own_headers(request.access)?);
    }
    Ok(client.get(url).headers(headers))
}

fn own_headers(access: &Access) -> Result<HeaderMap, Failure> {
    let header = |(name, value): &(String, String)| {
        let parsed = HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok());
        let (name, mut value) = parsed.ok_or_else(|| {
            Failure::new(Reason::Internal, "one of the source's headers is not valid in HTTP; set --header again")
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    access.headers.iter().map(header).collect()
}
