//! The frame that the four workers share, tried on the broker.

use std::process::Command;

use shinchaku_shared::message::{Heartbeat, LeaseReply, LeaseRequest};
use shinchaku_tests::{Answer, Output, Process, Relay, Role, Services, client, command, eventually, eventually_some};

use crate::samples::{connect, next};

const PASSWORD: &str = "hunter2";

fn broker(amqp_url: &str, metrics_listen: &str) -> Command {
    let mut broker = command("shinchaku-broker");
    broker.env("SHINCHAKU_AMQP_URL", amqp_url).env("SHINCHAKU_METRICS_LISTEN", metrics_listen).env_remove("RUST_LOG");
    broker
}

async fn logs(process: &Process, words: &str) {
    eventually(&format!("the log says {words:?}"), async || process.log().contains(words)).await;
}

async fn address(process: &Process) -> String {
    let look = async || Some(process.log().split_once("http://")?.1.split_once('\n')?.0.to_owned());
    eventually_some("it says where it listens", look).await
}

async fn health_check(address: &str) -> Output {
    let mut check = broker("", address);
    check.arg("--health-check");
    Output::of(check).await
}

#[tokio::test]
async fn a_worker_waits_for_rabbitmq_says_so_without_the_password_and_stops_on_sigterm() {
    let relay = Relay::to(&format!("amqp://me:{PASSWORD}@127.0.0.1:1")).await;
    relay.cut();
    let process = Process::spawn(&mut broker(&relay.url, "127.0.0.1:0"));
    logs(&process, "cannot connect to RabbitMQ at 127.0.0.1").await;
    let check = health_check(&address(&process).await).await;
    assert!(check.status == Some(1) && check.stderr.contains("SHINCHAKU_AMQP_URL"), "{check:?}");
    assert!(process.terminate().await.success());
    assert!(!(process.log() + &check.stderr).contains(PASSWORD));
}

#[tokio::test]
async fn a_mistyped_url_or_a_port_in_use_is_refused_with_the_setting_to_change() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (url, setting) in [
        (format!("ampq://me:{PASSWORD}@{taken}"), "SHINCHAKU_AMQP_URL"),
        (format!("me:{PASSWORD}@{taken}"), "SHINCHAKU_AMQP_URL"),
        (format!("amqp://me:{PASSWORD}@{taken}"), "SHINCHAKU_METRICS_LISTEN"),
    ] {
        let output = Output::of(broker(&url, &taken)).await;
        assert_eq!(output.status, Some(if setting == "SHINCHAKU_AMQP_URL" { 2 } else { 1 }));
        assert!(output.stderr.contains(setting) && !output.stderr.contains(PASSWORD), "{output:?}");
    }
}

#[tokio::test]
#[ignore = "needs RabbitMQ"]
async fn a_wrong_password_is_named_as_the_trouble() {
    let slot = Services::shared().slot().await;
    let mut url = url::Url::parse(&slot.amqp_url).unwrap();
    url.set_password(Some(PASSWORD)).unwrap();
    let process = Process::spawn(&mut broker(url.as_str(), "127.0.0.1:0"));
    logs(&process, "ACCESS_REFUSED").await;
    assert!(!process.log().contains(PASSWORD));
}

#[tokio::test]
#[ignore = "needs RabbitMQ"]
async fn a_worker_joins_over_tls_only_with_a_trusted_certificate_and_is_heard_until_it_leaves() {
    let slot = Services::shared().slot().await;
    let (relay, certificate) = Relay::tls_to(&slot.amqp_url).await;
    logs(&Process::spawn(&mut broker(&relay.url, "127.0.0.1:0")), "certificate").await;

    let trusted = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&trusted, certificate).unwrap();
    let process = Process::spawn(broker(&relay.url, "127.0.0.1:0").env("SSL_CERT_FILE", trusted.path()));
    let updater = connect(&slot.amqp_url).await;
    let (mut heartbeats, mut requests) = (updater.inbox::<Heartbeat>(100), updater.requests::<LeaseRequest>());
    tokio::spawn(async move {
        loop {
            let (_, replier) = requests.next().await;
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            replier.reply(&LeaseReply { jobs: Vec::new() }).await;
        }
    });
    let (first, ack) = next(&mut heartbeats).await;
    ack.done().await;
    assert_eq!((first.role, first.trouble, first.leaving), (Role::Broker, None, false));
    assert!(first.name.ends_with(&format!(":{}", process.id())));

    let address = address(&process).await;
    assert_eq!(health_check(&address).await.status, Some(0));
    let metrics = Answer::to(client().get(format!("http://{address}/metrics"))).await.text;
    assert!(metrics.contains("shinchaku_ready 1\n"), "{metrics}");

    assert!(process.terminate().await.success());
    while let (Heartbeat { leaving: false, .. }, ack) = next(&mut heartbeats).await {
        ack.done().await;
    }
}
