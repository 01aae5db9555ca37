//! Mail, against an SMTP server on loopback.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mail_parser::MessageParser;
use shinchaku_tests::{Output, Page, Shinchaku, Site, Way, in_time, self_signed};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::scene::{add_inbox, age, push, text};

const GREETING: &str = "220 ready\r\n";

async fn accept(listener: &TcpListener) -> TcpStream {
    in_time("a mail is sent", listener.accept()).await.unwrap().0
}

/// Serves one connection, and gives `verdict` on its message. Returns the commands, and the message.
pub(crate) async fn converse(listener: &TcpListener, verdict: &str) -> (Vec<String>, String) {
    answer(&mut accept(listener).await, GREETING, verdict).await
}

/// As [`converse`], until the connection ends or turns to TLS.
async fn answer(stream: impl AsyncRead + AsyncWrite, greeting: &str, verdict: &str) -> (Vec<String>, String) {
    let (reader, mut writer) = tokio::io::split(stream);
    let (mut lines, mut commands, mut message) = (BufReader::new(reader).lines(), Vec::new(), String::new());
    writer.write_all(greeting.as_bytes()).await.unwrap();
    while let Ok(Some(command)) = lines.next_line().await {
        let reply = match &command[..4] {
            "EHLO" => "250-hello\r\n250-STARTTLS\r\n250 AUTH PLAIN",
            "STAR" => "220 go on",
            "AUTH" => "235 welcome",
            "RCPT" if command.contains("<left@") => "550 no such user",
            "RCPT" if command.contains("<full@") && verdict.contains("first") => "452 mailbox full",
            "DATA" => {
                writer.write_all(b"354 go on\r\n").await.unwrap();
                while let Some(line) = lines.next_line().await.unwrap().filter(|line| line != ".") {
                    message += &format!("{}\r\n", line.strip_prefix('.').unwrap_or(&line));
                }
                verdict
            }
            _ => "250 fine",
        };
        let _ = writer.write_all(format!("{reply}\r\n").as_bytes()).await;
        commands.push(command);
        if reply == "220 go on" {
            break;
        }
    }
    (commands, message)
}

/// An installation that mails to the listener. `more` ends the URL.
async fn mailing(scheme: &str, more: &str, on: &str) -> (Shinchaku, TcpListener) {
    let (shinchaku, listener) =
        (Shinchaku::new(Way::OneProcess).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let server = listener.local_addr().unwrap();
    let url =
        format!("{scheme}://me:p%40ss@{server}?from=bot@news.example&to=a+news@home.example,b@home.example{more}");
    let added = shinchaku.record(&["notify", "add", &url, "--on", on]).await;
    assert!(added["format"] == "mail" && !text(&added["url"]).contains("p%40ss"), "{added}");
    (shinchaku, listener)
}

#[tokio::test]
async fn a_mail_reaches_its_recipients_alone_whatever_the_publisher_writes() {
    let (site, (shinchaku, listener)) = (Site::new(), mailing("smtp", "", "new").await);
    let publish = |titles: &[&str]| {
        let items: Vec<_> = titles.iter().map(|title| serde_json::json!({"id": title, "title": title})).collect();
        let name = "新着\r\nBcc: thief@evil.example =?utf-8?q?=0D=0AX:?=";
        let feed = serde_json::json!({"version": "https://jsonfeed.org/version/1.1", "title": name, "items": items});
        site.put("/feed", Page::new("application/feed+json", feed.to_string()))
    };
    shinchaku.record(&["add", &publish(&["old"])]).await;
    publish(&["old", ".", "ビール\r\n.\r\nRCPT TO:<thief@evil.example>"]);
    let (_, (commands, message)) = tokio::join!(shinchaku.record(&["poll", "--all"]), converse(&listener, "250 taken"));

    let login = format!("AUTH PLAIN {}", STANDARD.encode("\0me\0p@ss"));
    let recipients = ["RCPT TO:<a+news@home.example>", "RCPT TO:<b@home.example>"];
    assert_eq!(commands[1..], [&login, "MAIL FROM:<bot@news.example>", recipients[0], recipients[1], "DATA", "QUIT"]);
    assert!(commands[0] == "EHLO news.example" && message.contains("MIME-Version: 1.0\r\n"), "{commands:?}{message}");
    let mail = MessageParser::new().parse(&message).unwrap();
    let subject = mail.subject().unwrap();
    assert!(mail.bcc().is_none() && !subject.contains(['\r', '\n']), "{message}");
    assert!(subject.starts_with("新着 Bcc:") && subject.ends_with(": 2 new entries"), "{subject}");
    assert!(mail.body_text(0).unwrap().contains("ビール . RCPT TO:"));
}

#[tokio::test]
async fn a_mail_that_is_put_off_comes_again_with_its_message_id() {
    let (shinchaku, listener) = mailing("smtp", "", "new").await;
    add_inbox(&shinchaku, "inbox").await;
    let ((), (_, first)) = tokio::join!(push(&shinchaku, "inbox", &["news"]), converse(&listener, "451 not now"));
    assert!(text(&shinchaku.record(&["notify", "list"]).await["last_error"]).contains("not now"));
    let ((), (_, second)) = tokio::join!(shinchaku.up(), converse(&listener, "250 taken"));
    let id = |message: &str| MessageParser::new().parse(message).unwrap().message_id().unwrap().to_owned();
    assert_eq!(id(&first), id(&second));
}

#[tokio::test]
async fn the_password_and_the_mail_go_over_tls_and_only_to_a_server_that_is_trusted() {
    let [(acceptor, own), (_, other)] = [(); 2].map(|()| self_signed(vec!["127.0.0.1".into()]));
    for (scheme, more, greeting) in [("smtps", "", GREETING), ("smtp", "&tls=required", "")] {
        let (shinchaku, listener) = mailing(scheme, more, "new").await;
        let server = async || {
            let mut stream = accept(&listener).await;
            if scheme == "smtp" {
                assert_eq!(answer(&mut stream, GREETING, "554 no").await.0[1..], ["STARTTLS"]);
            }
            Some(answer(acceptor.accept(stream).await.ok()?, greeting, "250 taken").await)
        };
        let test = |trusted: &str| {
            let mut command = shinchaku.command(&["notify", "test", "1"]);
            command.env("SSL_CERT_FILE", shinchaku.file("trusted.pem", trusted));
            Output::of(command)
        };
        let (output, heard) = tokio::join!(test(&own), server());
        let (commands, message) = heard.unwrap_or_else(|| panic!("{output:?}"));
        assert!(commands[1].starts_with("AUTH") && message.contains("This is a test"), "{output:?}");
        let (output, heard) = tokio::join!(test(&other), server());
        assert!(heard.is_none() && output.status == Some(1) && output.stderr.contains("certificate"), "{output:?}");
    }
}

#[tokio::test]
async fn a_digest_by_mail_names_the_source_that_could_not_be_seen() {
    let (site, (shinchaku, listener)) = (Site::new(), mailing("smtp", "", "digest").await);
    let url = site.put("/feed", Page::empty(500));
    shinchaku.record(&["add", &url, "--kind", "feed", "--name", "Brewery", "--no-fetch"]).await;
    let (_, (_, message)) = tokio::join!(shinchaku.records_with(1, &["poll"]), converse(&listener, "250 taken"));

    let mail = MessageParser::new().parse(&message).unwrap();
    let body = mail.body_text(0).unwrap();
    assert!(mail.subject().unwrap().ends_with("not everything could be seen"), "{message}");
    assert!(body.contains("Brewery: ") && body.contains("500"), "{body}");
}

#[tokio::test]
async fn an_address_that_is_refused_keeps_the_mail_from_no_other_and_none_gets_it_twice() {
    let (shinchaku, listener) = mailing("smtp", ",left@home.example,full@home.example", "new").await;
    add_inbox(&shinchaku, "inbox").await;
    let ((), (_, first)) = tokio::join!(push(&shinchaku, "inbox", &["news"]), converse(&listener, "250 first"));
    let listed = shinchaku.record(&["notify", "list"]).await;
    assert!(first.contains("news") && listed["owed"] == 1, "{listed}");
    assert!(text(&listed["last_error"]).contains("left@home.example"), "{listed}");

    age(&shinchaku, "deliveries", "due_at").await;
    let (_, (commands, _)) = tokio::join!(shinchaku.records(&["poll"]), converse(&listener, "250 second"));
    assert_eq!(commands[3..], ["RCPT TO:<full@home.example>", "DATA", "QUIT"]);
    assert_eq!(shinchaku.record(&["notify", "list"]).await["owed"], 0);
}
