//! The browser has no network of its own.

use std::io::ErrorKind::WouldBlock;
use std::net::{TcpListener, UdpSocket};

use shinchaku_tests::{Page, Shinchaku, Site, Way};

use crate::newsroom::{rows, script, shell};

/// Tries every way to reach `TCP_ADDRESS` and `UDP_ADDRESS`, and draws the list when all the attempts have ended.
const ATTEMPTS: &str = r#"
const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
const ended = (target, ...events) => new Promise((end) => events.forEach((event) => target.addEventListener(event, end)));
for (const rel of ["prefetch", "preconnect", "dns-prefetch", "prerender", "stylesheet"]) add("link", {rel, href: "http://TCP_ADDRESS/" + rel});
add("script", {type: "speculationrules", textContent: JSON.stringify({prefetch: [{urls: ["http://TCP_ADDRESS/rule"]}]})});
add("iframe", {src: "http://TCP_ADDRESS/frame"});
add("img", {src: "http://TCP_ADDRESS/image"});
navigator.sendBeacon("http://TCP_ADDRESS/beacon");
window.open("http://TCP_ADDRESS/popup");
const iceServers = [{urls: "stun:UDP_ADDRESS"}, {urls: ["turn:UDP_ADDRESS", "turn:TCP_ADDRESS?transport=tcp"], username: "a", credential: "b"}];
const call = new RTCPeerConnection({iceServers});
call.createDataChannel("data");
call.setLocalDescription();
Promise.allSettled([
  fetch("http://TCP_ADDRESS/fetch"),
  fetch("/away"),
  ended(add("iframe", {src: "FRAME"}), "load"),
  ended(new WebSocket("ws://TCP_ADDRESS/socket"), "close"),
  ended(new EventSource("http://TCP_ADDRESS/events"), "error"),
  ended(new Worker("/worker.js"), "message"),
  new Promise((end) => new SharedWorker("/worker.js?shared").port.onmessage = end),
  navigator.serviceWorker.register("/worker.js?service"),
  new WebTransport("https://UDP_ADDRESS/").ready,
  new Promise((end) => call.onicegatheringstatechange = () => call.iceGatheringState == "complete" && end()),
]).then(() => draw(ROWS));
"#;

const WORKER: &str = r#"
const socket = new Promise((end) => new WebSocket("ws://TCP_ADDRESS/from-worker").onclose = end);
const tried = Promise.allSettled([socket, fetch("http://TCP_ADDRESS/from-worker")]);
self.onconnect = (event) => tried.then(() => event.ports[0].postMessage("done"));
tried.then(() => self.postMessage?.("done"));
"#;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nothing_that_a_page_tries_reaches_an_address_that_the_guard_refuses() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.3:0").unwrap(), UdpSocket::bind("127.0.0.3:0").unwrap());
    let (site, other) = (Site::new(), Site::on_host(2));
    let aimed = |code: &str| {
        code.replace("TCP_ADDRESS", &tcp.local_addr().unwrap().to_string())
            .replace("UDP_ADDRESS", &udp.local_addr().unwrap().to_string())
    };
    let frame = other.put(
        "/frame",
        Page::html(aimed("<script>fetch('http://TCP_ADDRESS/'); new WebSocket('ws://TCP_ADDRESS/')</script>")),
    );
    site.put("/worker.js", script(aimed(WORKER)));
    site.put("/away", Page::redirect(302, &aimed("http://TCP_ADDRESS/redirected")));
    let code = aimed(ATTEMPTS).replace("FRAME", &frame).replace("ROWS", &rows(3).to_string());
    let url = site.put("/news/", shell(&format!("<script>{code}</script>")));
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("ALLOW_PRIVATE", "127.0.0.2/32");

    let source = shinchaku.record(&["add", &url, "--render", "--kind", "page", "--header", "X-Key: secret"]).await;
    assert_eq!(source["entries"], 3, "{source:#}");
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), WouldBlock);
    assert_eq!(udp.recv(&mut [0; 2048]).unwrap_err().kind(), WouldBlock);
    // Our own client asks for robots.txt first, and keeps a source's headers from other sites.
    assert_eq!(other.log().iter().map(|request| &*request.path).collect::<Vec<_>>(), ["/robots.txt", "/frame"]);
    assert!(other.log().iter().all(|request| request.header("x-key").is_none()));
    assert!(site.requests("/worker.js").len() >= 3);
    assert!(site.requests("/worker.js").iter().all(|request| request.header("x-key") == Some("secret")));
}
