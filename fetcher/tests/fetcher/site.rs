//! A web site on a loopback address of its own, which records what it is asked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Version};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::Url;

pub(crate) const FEED: &str = "<rss version='2.0'><channel><title>News</title>\
    <item><title>One</title><link>https://example.com/1</link></item></channel></rss>";

#[derive(Clone, Default)]
pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
    gate: Option<CancellationToken>,
    is_endless: bool,
    choose: Option<Arc<Choose>>,
}

type Choose = dyn Fn(&Request) -> Reply + Send + Sync;

/// A reply that depends on the request.
pub(crate) fn depending(choose: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Reply {
    Reply { choose: Some(Arc::new(choose)), ..Reply::default() }
}

pub(crate) fn reply(status: u16, body: impl AsRef<[u8]>) -> Reply {
    Reply { status, body: body.as_ref().to_vec().into(), ..Reply::default() }
}

pub(crate) fn redirect(status: u16, to: impl ToString) -> Reply {
    reply(status, "").with("location", to)
}

impl Reply {
    pub(crate) fn with(mut self, name: &'static str, value: impl ToString) -> Reply {
        self.headers.push((name, value.to_string()));
        self
    }

    /// Held back until the gate is opened.
    pub(crate) fn behind(self, gate: &CancellationToken) -> Reply {
        Reply { gate: Some(gate.clone()), ..self }
    }

    /// The body is sent, and then never ended.
    pub(crate) fn endless(self) -> Reply {
        Reply { is_endless: true, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Hit {
    pub path: String,
    pub headers: HeaderMap,
    pub version: Version,
    pub at: Instant,
}

#[derive(Clone)]
pub(crate) struct Site {
    pub base: Url,
    replies: Arc<Mutex<HashMap<String, Reply>>>,
    hits: Arc<Mutex<Vec<Hit>>>,
}

/// Listens on a loopback address that no other test is likely to have, so that it is a host of its own.
pub(crate) async fn listener() -> TcpListener {
    let address = [127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255)];
    TcpListener::bind((std::net::Ipv4Addr::from(address), 0)).await.unwrap()
}

impl Site {
    pub(crate) async fn start() -> Site {
        Site::on(listener().await)
    }

    pub(crate) fn on(listener: TcpListener) -> Site {
        let base = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let site = Site { base, replies: Arc::default(), hits: Arc::default() };
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(site.clone())).into_future(),
        );
        site
    }

    pub(crate) fn serve(&self, path: &str, reply: Reply) -> Url {
        self.replies.lock().unwrap().insert(path.into(), reply);
        self.base.join(path).unwrap()
    }

    pub(crate) fn hits(&self) -> Vec<Hit> {
        self.hits.lock().unwrap().clone()
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        self.hits().into_iter().map(|hit| hit.path).collect()
    }

    /// A header of the last request.
    pub(crate) fn header(&self, name: &str) -> Option<String> {
        self.hits().last()?.headers.get(name).map(|value| value.to_str().unwrap().to_owned())
    }

    pub(crate) fn shortest_gap(&self) -> Duration {
        self.hits().windows(2).map(|pair| pair[1].at - pair[0].at).min().unwrap()
    }
}

async fn answer(State(site): State<Site>, request: Request) -> Response {
    let (path, headers) = (request.uri().path().to_owned(), request.headers().clone());
    let found = site.replies.lock().unwrap().get(&path).cloned().unwrap_or_else(|| reply(404, "nothing here"));
    let found = found.choose.clone().map_or(found, |choose| choose(&request));
    let asked = headers.get("if-none-match").cloned();
    site.hits.lock().unwrap().push(Hit { path, headers, version: request.version(), at: Instant::now() });
    if let Some(gate) = &found.gate {
        gate.cancelled().await;
    }
    let is_same =
        found.headers.iter().any(|(name, value)| *name == "etag" && asked.as_ref().is_some_and(|it| it == value));
    let response = Response::builder().status(if is_same { 304 } else { found.status });
    let response = found.headers.iter().fold(response, |response, (name, value)| response.header(*name, value));
    let body = if found.is_endless {
        Body::from_stream(stream::iter([Ok::<_, std::io::Error>(found.body)]).chain(stream::pending()))
    } else {
        found.body.into()
    };
    response.body(body).unwrap()
}

/// Reads a request's lines from a socket, up to the blank one.
pub(crate) async fn read_head(socket: &mut (impl AsyncRead + Unpin)) -> std::io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await?);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}
