//! Clients that are slow, silent or many.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Process, Shinchaku, Way, eventually, eventually_some, in_time};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

async fn impatient() -> Shinchaku {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("CLIENT_TIMEOUT", "1s");
    shinchaku.up().await;
    shinchaku.post("/api/v1/sources", &json!({"kind": "push", "name": "inbox"})).await;
    shinchaku
}

/// A connection that has sent this.
async fn send(shinchaku: &Shinchaku, text: &str) -> TcpStream {
    let url =
        eventually_some("the server listens", async || std::fs::read_to_string(shinchaku.path("data/server")).ok());
    let mut stream =
        TcpStream::connect(url.await.trim().trim_start_matches("http://").trim_end_matches('/')).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

fn head(shinchaku: &Shinchaku, request: &str, length: usize) -> String {
    let token = shinchaku.token();
    format!("{request} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n")
}

/// All that the server sends before it hangs up.
async fn until_hung_up(stream: &mut TcpStream) -> String {
    let mut received = Vec::new();
    let _ = in_time("the server hangs up", stream.read_to_end(&mut received)).await;
    String::from_utf8_lossy(&received).into_owned()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_server_hangs_up_on_a_request_that_never_finishes_and_on_an_idle_connection() {
    let shinchaku = impatient().await;
    let half_a_body = head(&shinchaku, "POST /api/v1/sources/inbox/entries", 100) + "{";
    let mut unfinished = Vec::new();
    for start in ["", "GET /healthz HT", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", &half_a_body] {
        unfinished.push(send(&shinchaku, start).await);
    }
    let mut idle = send(&shinchaku, &head(&shinchaku, "GET /healthz", 0)).await;
    for stream in &mut unfinished {
        assert!(!until_hung_up(stream).await.contains("200 OK"));
    }
    assert!(until_hung_up(&mut idle).await.starts_with("HTTP/1.1 200 OK"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_body_that_trickles_is_cut_off_and_a_quiet_stream_of_events_is_not() {
    let shinchaku = impatient().await;
    let mut events = shinchaku.request(Method::GET, "/api/v1/events").send().await.unwrap();
    let mut trickling = send(&shinchaku, &head(&shinchaku, "POST /api/v1/sources/inbox/entries", 1 << 20)).await;
    let cut_off = async {
        while trickling.write_all(b" ").await.is_ok() {
            // The stream's keep-alive comments set the pace.
            events.chunk().await.unwrap().unwrap();
        }
    };
    in_time("the body is cut off", cut_off).await;
    shinchaku.post("/api/v1/sources/inbox/entries", &json!({"title": "still followed"})).await;
    while !String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap()).contains("still followed") {}
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn silent_connections_leave_files_for_crawling_and_make_room_for_a_request() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("CLIENT_TIMEOUT", "1h");
    let (serve, mut limited) = (shinchaku.command(&["serve"]), std::process::Command::new("sh"));
    limited.args(["-c", "ulimit -n 160 && exec \"$@\"", "sh"]).arg(serve.get_program()).args(serve.get_args());
    let server = Process::spawn(limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?)))));
    let mut silent = Vec::new();
    for _ in 0..90 {
        silent.push(send(&shinchaku, "GET /healthz HT").await);
    }
    let mut asking = send(&shinchaku, "GET /healthz HTTP/1.0\r\n\r\n").await;
    assert!(until_hung_up(&mut asking).await.contains("200 OK"));
    assert_eq!(until_hung_up(&mut silent[0]).await, "");
    let open_files = || std::fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().count();
    eventually("half of the files are free", async || open_files() < 80).await;
}
