//! Mail for push sources, sent with swaks and over a bare socket.

use std::process::Command;

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Output, Relay, Role, Shinchaku, Way, both_ways, eventually, eventually_some, in_time};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{each, push_source, text};

fn with_mail(shinchaku: Shinchaku) -> Shinchaku {
    shinchaku.with("MAIL_LISTEN", "127.0.0.1:0").with("MAIL_DOMAIN", "In.Example")
}

/// Starts the updater, and returns the address at which it takes mail.
async fn start(shinchaku: &Shinchaku) -> String {
    let updater = shinchaku.add(Role::Updater).await;
    let announced = async || Some(updater.log().split_once("taking mail at ")?.1.split_once('\n')?.0.trim().to_owned());
    eventually_some("it takes mail", announced).await
}

/// What was said on both sides.
async fn swaks(server: &str, to: &str, options: &[&str]) -> String {
    let mut swaks = Command::new("swaks");
    swaks.args(["--server", server, "--helo", "list.example", "--from", "bounces@list.example", "--to", to]);
    swaks.args(options);
    Output::of(swaks).await.stdout
}

/// Sends everything at once, and returns the code of each reply until the server hangs up.
async fn codes(server: &str, sent: &str) -> String {
    let (mut stream, mut replies) = (TcpStream::connect(server).await.unwrap(), String::new());
    stream.write_all(sent.as_bytes()).await.unwrap();
    in_time("the server hangs up", stream.read_to_string(&mut replies)).await.unwrap();
    replies.lines().filter(|line| &line[3..4] == " ").map(|line| &line[..3]).collect::<Vec<_>>().join(" ")
}

async fn mail_is_stored_for_the_address_in_its_envelope(way: Way) {
    let shinchaku = Shinchaku::new(way).await;
    shinchaku.add(Role::Updater).await;
    assert!(push_source(&shinchaku, "older").await["mail_address"].is_null());
    shinchaku.down().await;
    let shinchaku = with_mail(shinchaku);
    let server = start(&shinchaku).await;
    let sources = [shinchaku.get("/api/v1/sources/1").await, push_source(&shinchaku, "newer").await];
    let [older, newer] = sources.each_ref().map(|source| text(&source["mail_address"]));
    assert!(older != newer && older.strip_suffix("@in.example").unwrap().len() == 32, "{older}");

    let headers = [
        "Subject: Issue 1",
        "From: The Desk <desk@list.example>",
        "To: forwarded@elsewhere.example",
        "List-Id: News <news.list.example>",
        "List-Unsubscribe: <https://list.example/off>",
    ];
    let said = swaks(&server, &older.to_uppercase(), &headers.map(|line| ["--header", line]).concat()).await;
    assert!(said.contains("250 2.0.0 stored"), "{said}");
    let entry = shinchaku.get("/api/v1/entries").await["items"][0].take();
    assert_eq!([&entry["source"], &entry["title"], &entry["authors"][0]], ["1", "Issue 1", "The Desk"]);
    let kept = json!({
        "from": "desk@list.example", "list_id": "news.list.example", "list_unsubscribe": ["https://list.example/off"],
    });
    assert_eq!((&entry["mail"], &entry["initial"]), (&kept, &json!(false)));

    let lmtp = ["--protocol", "LMTP", "--header", "Subject: Issue 2", "--header", "Message-Id: <2@list.example>"];
    for _ in 0..2 {
        let said = swaks(&server, &format!("{older},{newer}"), &lmtp).await;
        assert_eq!(said.matches("250 2.0.0 stored").count(), 2, "{said}");
    }
    assert_eq!(each(&shinchaku.get("/api/v1/entries").await["items"], "title"), ["Issue 1", "Issue 2", "Issue 2"]);

    let replaced = shinchaku.record(&["edit", "older", "--new-mail-address"]).await;
    assert!(swaks(&server, text(&replaced["mail_address"]), &[]).await.contains("250 2.0.0 stored"));
    for to in [older, "someone@elsewhere.example", &newer.replace("in.example", "elsewhere.example")] {
        assert!(swaks(&server, to, &[]).await.contains("550 5.1.1"), "{to}");
    }
    let read_only = shinchaku.post("/api/v1/tokens", &json!({"scope": "read"})).await;
    for path in ["/api/v1/sources", "/api/v1/sources/2"] {
        let shown = Answer::to(shinchaku.anonymous(Method::GET, path).bearer_auth(text(&read_only["token"]))).await;
        assert!(shown.status == 200 && !shown.text.contains("@in.example"), "{shown:#?}");
    }
}

#[tokio::test]
async fn what_is_out_of_order_too_large_or_too_slow_is_refused() {
    let limits = [("MAX_REQUEST", "20000"), ("MAX_EXPANSION", "100000"), ("TIMEOUT", "3s")];
    let shinchaku = with_mail(Shinchaku::new(Way::OneProcess).await);
    let shinchaku = limits.into_iter().fold(shinchaku, |shinchaku, (name, value)| shinchaku.with(name, value));
    let server = start(&shinchaku).await;
    let address = push_source(&shinchaku, "inbox").await["mail_address"].take();
    let mail = |text: &str| {
        format!("EHLO a\r\nMAIL FROM:<>\r\nRCPT TO:<{}>\r\nDATA\r\n{text}\r\n.\r\nQUIT\r\n", crate::text(&address))
    };
    for (sent, expected) in [
        ("MAIL FROM:<>\r\nHELO a\r\nRCPT TO:<a@b>\r\nDATA\r\nQUIT\r\n".into(), "220 503 250 503 503 221"),
        ("EHLO a\r\nMAIL FROM:<> SIZE=20001\r\nQUIT\r\n".into(), "220 250 552 221"),
        (mail(&format!("Subject: large\r\n\r\n{}", "a".repeat(20_000))), "220 250 250 250 354 552 221"),
        (mail(&format!("Subject: expands\r\n{}\r\nb", "A: b\r\n".repeat(1000))), "220 250 250 250 354 552 221"),
        (mail("{\"title\": \"not mail\"}"), "220 250 250 250 354 554 221"),
        (mail("Subject: whole\r\n\r\na\n.\nMAIL FROM:<>\r\n..b"), "220 250 250 250 354 250 221"),
        (mail("Subject: unfinished\r\n\r\na").replace("\r\n.\r\nQUIT", ""), "220 250 250 250 354 421"),
    ] {
        assert_eq!(codes(&server, &sent).await, expected, "{sent:.200}");
    }
    assert_eq!(each(&shinchaku.get("/api/v1/entries").await["items"], "title"), ["whole"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn in_an_outage_the_sender_is_told_to_try_again() {
    let shinchaku = with_mail(Shinchaku::new(Way::Cluster).await).with("TIMEOUT", "2s");
    let postgres = Relay::to(&shinchaku.slot().postgres_url).await;
    let shinchaku = shinchaku.with("DATABASE_URL", &postgres.url);
    let server = start(&shinchaku).await;
    let source = push_source(&shinchaku, "inbox").await;
    let envelope = format!("HELO a\r\nMAIL FROM:<>\r\nRCPT TO:<{}>\r\n", text(&source["mail_address"]));
    let message = "Subject: late\r\n\r\na\r\n.\r\nQUIT\r\n";

    let (mut stream, mut replies) = (TcpStream::connect(&server).await.unwrap(), Vec::new());
    stream.write_all(format!("{envelope}DATA\r\n").as_bytes()).await.unwrap();
    while !String::from_utf8_lossy(&replies).contains("\n354 ") {
        assert!(in_time("the server asks for the message", stream.read_buf(&mut replies)).await.unwrap() > 0);
    }
    postgres.cut();
    stream.write_all(message.as_bytes()).await.unwrap();
    let (mut rest, only_envelope) = (String::new(), format!("{envelope}QUIT\r\n"));
    let (_, at_the_envelope) = tokio::join!(stream.read_to_string(&mut rest), codes(&server, &only_envelope));
    assert!(rest.contains("451 4.3.0") && !rest.contains("250 "), "{rest}");
    assert_eq!(at_the_envelope, "220 250 250 451 221");

    postgres.open();
    eventually("the database is back", async || codes(&server, &only_envelope).await.ends_with("250 250 250 221"))
        .await;
    assert!(codes(&server, &format!("{envelope}DATA\r\n{message}")).await.ends_with("354 250 221"));
    assert_eq!(each(&shinchaku.get("/api/v1/entries").await["items"], "title"), ["late"]);
}

both_ways!(
    #[ignore = "needs swaks"]
    mail_is_stored_for_the_address_in_its_envelope
);
