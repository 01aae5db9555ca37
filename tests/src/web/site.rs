//! A web server whose pages a test sets, and whose requests it reads.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::extract::State;
use axum::http::{HeaderMap, Method, Version};
use axum::response::Response;
use bytes::Bytes;
use tokio::task::AbortHandle;

use super::Page;

type Handler = Arc<dyn Fn(&Request) -> Page + Send + Sync>;

/// A request that a site got.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub version: Version,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub began: Instant,
    /// When the answer left, and its status. `None` until then, and for good if the client left first.
    pub answered: Option<(Instant, u16)>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn status(&self) -> Option<u16> {
        self.answered.map(|(_, status)| status)
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("the request's body is JSON")
    }

    fn bare_path(&self) -> &str {
        self.path.split_once('?').map_or(&self.path, |(path, _)| path)
    }
}

#[derive(Default)]
struct Contents {
    handlers: HashMap<String, Handler>,
    log: Vec<Request>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Contents>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One host. Every path answers 404, `/robots.txt` too, until something is put there. It takes any method, so it also
/// serves as a receiver of webhooks.
pub struct Site {
    address: SocketAddr,
    shared: Shared,
    server: AbortHandle,
}

impl Site {
    /// A site on 127.0.0.1.
    pub fn new() -> Site {
        Site::on_host(1)
    }

    /// A site on the `number`th loopback address, from 1. Sites with different numbers are different hosts.
    pub fn on_host(number: u16) -> Site {
        let ip = Ipv4Addr::from_bits(0x7f00_0000 + u32::from(number));
        Site::bind((ip, 0).into()).expect("a free loopback port")
    }

    /// A site at the loopback address that a fixture names. Waits while another test has that address.
    pub async fn at(address: &str) -> Site {
        let address = address.parse().expect("an address and a port");
        crate::eventually_some("the address is free", async || Site::bind(address).ok()).await
    }

    fn bind(address: SocketAddr) -> std::io::Result<Site> {
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.set_reuseaddr(address.port() != 0)?;
        socket.bind(address)?;
        let listener = socket.listen(4096)?;
        let (address, shared) = (listener.local_addr()?, Shared::default());
        let router = axum::Router::new().fallback(answer).with_state(shared.clone());
        Ok(Site { address, shared, server: tokio::spawn(axum::serve(listener, router).into_future()).abort_handle() })
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Serves a page from now on, and returns its URL. A path without a query answers for every query.
    pub fn put(&self, path: &str, page: Page) -> String {
        self.handle(path, move |_| page.clone())
    }

    /// As [`Site::put`], with a page that is made for each request.
    pub fn handle(&self, path: &str, handler: impl Fn(&Request) -> Page + Send + Sync + 'static) -> String {
        self.shared.lock().handlers.insert(path.into(), Arc::new(handler));
        self.url(path)
    }

    pub fn remove(&self, path: &str) {
        self.shared.lock().handlers.remove(path);
    }

    /// Every request so far, oldest first.
    pub fn log(&self) -> Vec<Request> {
        self.shared.lock().log.clone()
    }

    /// The requests for one path so far, oldest first.
    pub fn requests(&self, path: &str) -> Vec<Request> {
        let is_meant = |request: &&Request| request.path == path || request.bare_path() == path;
        self.shared.lock().log.iter().filter(is_meant).cloned().collect()
    }
}

impl Default for Site {
    fn default() -> Self {
        Site::new()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(State(shared): State<Shared>, request: axum::extract::Request) -> Response {
    let began = Instant::now();
    let (head, body) = request.into_parts();
    let request = Request {
        method: head.method,
        version: head.version,
        path: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        headers: head.headers,
        body: axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default(),
        began,
        answered: None,
    };
    let (handler, place) = {
        let Contents { handlers, log } = &mut *shared.lock();
        log.push(request.clone());
        (handlers.get(&request.path).or_else(|| handlers.get(request.bare_path())).cloned(), log.len() - 1)
    };
    let page = handler.map_or_else(|| Page::text("There is no such page.").status(404), |handler| handler(&request));
    let response = page.respond(&request).await;
    shared.lock().log[place].answered = Some((Instant::now(), response.status().as_u16()));
    response
}
