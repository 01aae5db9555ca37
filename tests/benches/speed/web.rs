//! The synthetic web: one port on many loopback addresses. It shares the machine with the crawler, so it does as
//! little as it can.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use shinchaku_tests::Authority;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::feeds::{self, Size, VARIETIES};

pub(crate) struct Plan {
    pub hosts: usize,
    pub size: Size,
    /// How long every answer takes.
    pub latency: Duration,
    pub tls: bool,
}

impl Plan {
    pub(crate) fn quick(hosts: usize, size: Size) -> Plan {
        Plan { hosts, size, latency: Duration::ZERO, tls: false }
    }
}

/// Odd feeds ignore conditional requests. Every tenth moves on when told.
pub(crate) struct Web {
    pub state: Arc<State>,
    /// Its authority's, as PEM, if it speaks TLS.
    pub certificate: Option<String>,
    port: u16,
    _servers: JoinSet<()>,
}

pub(crate) struct State {
    pub plan: Plan,
    pub moved_on: AtomicBool,
    pub most_in_flight: AtomicUsize,
    in_flight: AtomicUsize,
    bodies: Vec<[Vec<u8>; 2]>,
}

fn address(host: usize) -> Ipv4Addr {
    Ipv4Addr::new(127, 80, (host / 250) as u8, (host % 250 + 1) as u8)
}

impl Web {
    pub(crate) async fn start(plan: Plan) -> Web {
        let authority = plan.tls.then(Authority::default);
        let bodies = (0..VARIETIES).map(|variety| feeds::bodies(plan.size, variety)).collect();
        let (moved_on, most_in_flight, in_flight) = Default::default();
        let state = Arc::new(State { plan, moved_on, most_in_flight, in_flight, bodies });
        let (mut port, mut servers) = (0, JoinSet::new());
        for host in 0..state.plan.hosts {
            let listener = TcpListener::bind((address(host), port)).await.expect("a port on a loopback address");
            port = listener.local_addr().expect("its own address").port();
            let tls = authority.as_ref().map(|authority| authority.server(vec![address(host).to_string()]));
            servers.spawn(accept(listener, tls, state.clone()));
        }
        Web { state, certificate: authority.as_ref().map(Authority::pem), port, _servers: servers }
    }

    /// The URLs of this many feeds, one a line, spread evenly over the hosts.
    pub(crate) fn list(&self, feeds: usize) -> String {
        let (plan, port) = (&self.state.plan, self.port);
        let scheme = if plan.tls { "https" } else { "http" };
        (0..feeds).map(|feed| format!("{scheme}://{}:{port}/feeds/{feed}\n", address(feed % plan.hosts))).collect()
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, state: Arc<State>) {
    loop {
        let (stream, _) = listener.accept().await.expect("room for another open file");
        let (tls, state) = (tls.clone(), state.clone());
        tokio::spawn(async move {
            stream.set_nodelay(true)?;
            match tls {
                Some(tls) => converse(tls.accept(stream).await?, &state).await,
                None => converse(stream, &state).await,
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, state: &State) -> std::io::Result<()> {
    let (mut stream, mut head) = (BufReader::with_capacity(1024, stream), String::new());
    while stream.read_line(&mut head).await? > 0 {
        if head.ends_with("\r\n\r\n") {
            state.most_in_flight.fetch_max(state.in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
            if !state.plan.latency.is_zero() {
                tokio::time::sleep(state.plan.latency).await;
            }
            state.in_flight.fetch_sub(1, Relaxed);
            stream.write_all(&state.answer(&std::mem::take(&mut head))).await?;
            stream.flush().await?;
        }
    }
    Ok(())
}

impl State {
    fn answer(&self, head: &str) -> Vec<u8> {
        let feed = head.strip_prefix("GET /feeds/").and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok());
        let Some(feed) = feed else { return ok("Content-Type: text/plain", b"User-agent: *\nDisallow: /private/\n") };
        let version = usize::from(feed % 10 == 0 && self.moved_on.load(Relaxed));
        let tag = format!("\"v{version}\"");
        if feed % 2 == 0 && head.contains(&tag) {
            return format!("HTTP/1.1 304 Not Modified\r\nETag: {tag}\r\n\r\n").into_bytes();
        }
        let headers = format!("Content-Type: application/rss+xml\r\nContent-Encoding: gzip\r\nETag: {tag}");
        ok(&headers, &self.bodies[feed % VARIETIES][version])
    }
}

fn ok(headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\n{headers}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}
