//! One request and its response, within the limits of time and size.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode, Version};
use shinchaku_shared::body::{Body, Coding};
use shinchaku_shared::message::{Access, Validators};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::settings::Settings;
use shinchaku_shared::{duration, guard};
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::budget::{Budget, Share};
use super::clients::{Clients, Route};
use super::headers;
use super::issuers::{Issuers, Search};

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
    /// Only a rendered page asks with another method than GET, or with a body.
    pub method: Method,
    pub body: Bytes,
    /// The session's cookies and login, and the source's own headers. All of them may be secrets.
    pub session_headers: HeaderMap,
    pub wants_feed: bool,
    pub validators: Option<&'a Validators>,
    /// How much of a 2xx body is read.
    pub limit: usize,
}

impl<'a> Request<'a> {
    /// An unconditional GET for any type of document.
    pub(super) fn get(url: &'a Url, access: &'a Access, session_headers: HeaderMap, limit: usize) -> Request<'a> {
        let (method, body) = (Method::GET, Bytes::new());
        Request { url, access, method, body, session_headers, wants_feed: false, validators: None, limit }
    }

    /// All headers but `Host` and `User-Agent`, which the client adds.
    pub(super) fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(6);
        headers.insert(header::ACCEPT, HeaderValue::from_static(if self.wants_feed { ACCEPT } else { ACCEPT_ANY }));
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, br, zstd"));
        if let Some(Validators { etag, last_modified }) = self.validators {
            for (name, value) in [(header::IF_NONE_MATCH, etag), (header::IF_MODIFIED_SINCE, last_modified)] {
                headers.extend(value.as_ref().and_then(|value| Some((name, HeaderValue::from_bytes(value).ok()?))));
            }
        }
        headers.extend(self.session_headers.clone());
        headers
    }
}

pub(crate) struct Response {
    pub version: Version,
    /// The address that answered, which is the proxy's if there is one.
    pub peer: Option<IpAddr>,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Body,
    /// Whether the body went on past the limit.
    pub is_over_limit: bool,
    /// Whether the body had no length and TLS was closed without `close_notify`, so that only the document itself can
    /// show that it is whole.
    pub may_be_cut: bool,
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
    pub clients: Clients,
    issuers: Issuers,
    budget: Budget,
    timeout: Duration,
}

impl Exchange {
    pub(super) fn new(settings: &Settings, idle_sockets: usize) -> Exchange {
        let clients = Clients::new(settings, idle_sockets);
        Exchange { clients, issuers: Issuers::new(), budget: Budget::new(), timeout: settings.timeout }
    }

    pub(super) async fn send(&self, request: &Request<'_>) -> Result<Response, Unanswered> {
        let route = self.clients.route(request.url, request.access)?;
        let deadline = Instant::now() + self.timeout;
        let asked = timeout_at(deadline, self.ask(request, &route)).await;
        let (client, response) = asked.map_err(|_| self.late("did not answer"))??;
        let response = self.read(response, request.limit, deadline).await.map_err(|error| {
            let message = format!("a large response cannot be kept in a temporary file: {error}; see to TMPDIR");
            Failure::new(Reason::Internal, message)
        })?;
        self.clients.keep(&route, client);
        Ok(response)
    }

    /// Gets as far as the response's headers. When the server's chain of certificates leads to no trusted root, this
    /// fetches what the chain lacks and tries again.
    async fn ask(&self, request: &Request<'_>, route: &Route<'_>) -> Result<(Client, reqwest::Response), Unanswered> {
        let (mut kept, mut search) = (self.clients.take(route), Search::default());
        loop {
            let was_used = kept.is_some();
            let client = match kept.take() {
                Some(client) => client,
                None => Box::pin(self.clients.open(route, &search.found)).await?,
            };
            let mut asking = client.request(request.method.clone(), request.url.clone()).headers(request.headers());
            if request.method == Method::POST {
                asking = asking.header(header::CONTENT_LENGTH, request.body.len()).body(request.body.clone());
            }
            let error = match asking.send().await {
                Ok(response) => return Ok((client, response)),
                Err(error) => error,
            };
            if let Some(presented) = guard::incomplete_chain(&error)
                && Box::pin(self.issuers.extend(&mut search, presented, &self.clients, request.access)).await
            {
                continue;
            }
            let mut failure = route.explain(&error);
            if let Some(trouble) = search.trouble {
                failure.message += &format!("; the issuer's certificate could not be fetched from {trouble}");
            }
            let was_stale = was_used && failure.reason == Reason::Connection && !error.is_connect();
            return Err(Unanswered { failure, was_stale });
        }
    }

    async fn read(&self, mut response: reqwest::Response, limit: usize, mut deadline: Instant) -> io::Result<Response> {
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let limit = if status.is_success() { limit } else { ERROR_BODY_BYTES };
        let is_chunked = headers::text(&headers, header::TRANSFER_ENCODING)
            .is_some_and(|codings| codings.to_ascii_lowercase().ends_with("chunked"));
        let ends_at_close =
            response.version() <= Version::HTTP_11 && response.content_length().is_none() && !is_chunked;
        let (mut download, mut may_be_cut, mut broke) = (self.budget.download(), false, None);
        while download.length <= limit && broke.is_none() && !may_be_cut {
            match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(chunk))) => deadline += download.push(&chunk).await?,
                Ok(Ok(None)) => break,
                Ok(Err(error)) if ends_at_close && guard::is_unannounced_close(&error) => may_be_cut = true,
                Ok(Err(error)) => broke = Some(guard::explain(&error)),
                Err(_) => broke = Some(self.late("did not finish its answer")),
            }
        }
        let (version, peer) = (response.version(), response.remote_addr().map(|address| address.ip()));
        drop(response);
        let coding =
            headers::text(&headers, header::CONTENT_ENCODING).map_or(Coding::Identity, |it| Coding::named(&it));
        let is_over_limit = download.length > limit;
        let (bytes, share) = download.finish().await?;
        Ok(Response {
            version,
            peer,
            status,
            headers,
            body: Body { coding, bytes },
            is_over_limit,
            may_be_cut,
            broke,
            share,
        })
    }

    fn late(&self, what: &str) -> Failure {
        let limit = duration::show(self.timeout);
        Failure::new(Reason::Timeout, format!("the server {what} within {limit} (SHINCHAKU_TIMEOUT)"))
    }
}
