//! A cluster that is spread over machines, and moving to one.

use reqwest::Method;
use serde_json::Value;
use shinchaku_tests::{Answer, Process, Relay, Role, Services, Shinchaku, Site, Way, command, eventually};
use url::Url;

use crate::rig::{import, publish, stored, text, until_stored};

fn password(url: &str) -> String {
    Url::parse(url).unwrap().password().unwrap().to_owned()
}

async fn heard(shinchaku: &Shinchaku, count: usize) -> Value {
    let look =
        async || Some(shinchaku.record(&["status"]).await).filter(|status| !status["workers"][count - 1].is_null());
    shinchaku_tests::eventually_some("the workers are heard from", look).await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_fetcher_works_over_tls_with_two_urls_and_no_secret_is_shown() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    let slot = shinchaku.slot();
    let ((amqps, one), (rediss, other)) = (Relay::tls_to(&slot.amqp_url).await, Relay::tls_to(&slot.redis_url).await);
    let mut secrets = [&slot.amqp_url, &slot.redis_url, &slot.postgres_url].map(|url| password(url)).to_vec();
    secrets.extend([shinchaku.token(), "the-sites-password".into()]);
    let trusted = shinchaku.file("trusted.pem", one + &other);
    let shinchaku = shinchaku.with("AMQP_URL", &amqps.url);
    let start = |mut command: std::process::Command| {
        Process::spawn(command.env("SSL_CERT_FILE", &trusted).env("RUST_LOG", "off,shinchaku=trace"))
    };
    let mut fetcher = command("shinchaku-fetcher");
    fetcher.env("SHINCHAKU_AMQP_URL", &amqps.url).env("SHINCHAKU_REDIS_URL", &rediss.url);
    let others = ["updater", "broker", "parser"].map(|role| start(shinchaku.program(&format!("shinchaku-{role}"))));
    let fetcher = start(fetcher);
    eventually("the updater listens", async || others[0].log().contains("listening at")).await;

    // `add` lets the source reach its own private address, so the fetcher needs no setting for that.
    let url = publish(&site, "/feed", &["first"]).replace("://", "://me:the-sites-password@");
    shinchaku.record(&["add", &url, "--kind", "feed"]).await;
    assert_eq!(stored(&shinchaku).await, ["first"]);
    let is_cached = async || shinchaku.record(&["poll", "--all"]).await["reason"] == "not_modified";
    eventually("the ETag comes back from Redis", is_cached).await;

    rediss.cut();
    eventually("status shows it", async || shinchaku.run(&["status"]).await.stdout.contains("Redis")).await;
    let status = [shinchaku.run(&["status"]).await.stdout, shinchaku.run(&["status", "--json"]).await.stdout];
    amqps.cut();
    let workers = || others.iter().chain([&fetcher]);
    eventually("all miss RabbitMQ", async || workers().all(|worker| worker.log().contains("cannot connect"))).await;
    for shown in workers().map(Process::log).chain(status) {
        assert!(!secrets.iter().any(|secret| shown.contains(secret)), "a secret is shown:\n{shown}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn workers_start_in_any_order_and_before_their_services() {
    let site = Site::new();
    // Each role comes first once, and last once.
    for first in 0..Role::ALL.len() {
        let shinchaku = Shinchaku::new(Way::Cluster).await;
        let slot = shinchaku.slot();
        let relays =
            [Relay::to(&slot.amqp_url).await, Relay::to(&slot.redis_url).await, Relay::to(&slot.postgres_url).await];
        relays.iter().for_each(Relay::cut);
        let [amqp, redis, postgres] = relays.each_ref().map(|relay| relay.url.as_str());
        let shinchaku = shinchaku.with("AMQP_URL", amqp).with("REDIS_URL", redis).with("DATABASE_URL", postgres);
        let mut processes = Vec::new();
        for &role in Role::ALL.iter().cycle().skip(first).take(Role::ALL.len()) {
            let process = shinchaku.spawn(role);
            let word = if processes.is_empty() { "cannot connect" } else { "is starting" };
            eventually("it has started", async || process.log().contains(word)).await;
            relays.iter().for_each(Relay::open);
            processes.push(process);
        }
        eventually("the updater listens", async || shinchaku.logs().contains("listening at")).await;
        shinchaku.record(&["add", &publish(&site, "/feed", &["first"]), "--kind", "feed"]).await;
        assert_eq!(stored(&shinchaku).await, ["first"]);
        assert!(processes.iter().all(|process| process.is_running()));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn status_and_metrics_show_each_worker_the_depths_and_the_lag() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    let figure = async |name: &str| {
        let page = Answer::to(shinchaku.anonymous(Method::GET, "/metrics")).await.text;
        let line = page.lines().find(|line| line.starts_with(&format!("shinchaku_{name}")));
        line.unwrap_or_else(|| panic!("no {name} in {page}")).rsplit(' ').next().unwrap().parse::<u64>().unwrap()
    };
    shinchaku.add(Role::Updater).await;
    import(&shinchaku, &[publish(&site, "/feed", &["first"])]).await;
    eventually("the schedule lags", async || figure("schedule_lag_seconds").await >= 1).await;
    let status = heard(&shinchaku, 1).await;
    assert!(status["lag_seconds"].as_u64() >= Some(1) && status["hints"].to_string().contains("broker"), "{status}");

    shinchaku.add(Role::Broker).await;
    eventually("a job waits", async || figure("queue_depth{queue=\"shinchaku.jobs\"}").await == 1).await;
    assert_eq!(shinchaku.record(&["status"]).await["queues"][0]["depth"], 1);

    shinchaku.up().await;
    until_stored(&shinchaku, 1).await;
    let (status, shown) = (heard(&shinchaku, 4).await, shinchaku.run(&["status"]).await.stdout);
    assert_eq!(status["lag_seconds"], 0);
    for worker in status["workers"].as_array().unwrap() {
        let (role, name) = (text(&worker["role"]), text(&worker["name"]));
        assert!(worker["alive"] == true && shown.contains(&name), "{worker} in {shown}");
        let heard = figure(&format!("worker_last_heard_timestamp_seconds{{role=\"{role}\",name=\"{name}\"}}")).await;
        assert!(heard as i64 >= text(&worker["last_heard"]).parse::<jiff::Timestamp>().unwrap().as_second());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn moving_to_postgresql_keeps_sources_entries_cursors_and_the_log() {
    let (site, old) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    let new = Shinchaku::in_slot(Way::Cluster, Services::shared().slot().await);
    // More entries than are copied in one step.
    let names: Vec<String> = (0..600).map(|number| format!("記事{number}")).collect();
    let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
    let arguments = ["move-database", &new.slot().postgres_url];
    let refusal = async || text(&old.records_with(1, &arguments).await[0]["error"]["message"]);
    assert!(refusal().await.contains("no sources"));
    old.record(&["add", &publish(&site, "/feed", &names), "--tag", "news"]).await;
    old.record(&["add", "inbox", "--kind", "push"]).await;
    old.record(&["push", "inbox", &old.file("entry.json", r#"{"id": "pushed", "title": "a\u0000b"}"#)]).await;
    let all = async |shinchaku: &Shinchaku| {
        [
            shinchaku.records(&["entries"]).await,
            shinchaku.records(&["sources"]).await,
            shinchaku.records(&["log"]).await,
        ]
    };
    let before = all(&old).await;

    let on_new = async |words: &[&str]| old.records(&[words, &["--database-url", arguments[1]]].concat()).await;
    let feed = on_new(&["feed", "add"]).await;
    assert!(refusal().await.contains("holds feeds"));
    on_new(&["feed", "remove", &text(&feed[0]["id"])]).await;

    assert_eq!(old.record(&arguments).await["rows"]["entries"], 601);
    let refusal = refusal().await;
    assert!(refusal.contains("empty") && !refusal.contains(&password(arguments[1])), "{refusal}");
    new.up().await;
    assert_eq!(all(&new).await, before);
    assert_eq!(all(&old).await, before);

    names.insert(0, "after the move");
    publish(&site, "/feed", &names);
    assert_eq!(new.record(&["poll", "--all"]).await["new"], 1);
    assert_eq!(new.record(&["entries", "--after", &text(&before[0][600]["cursor"])]).await["id"], "after the move");
}
