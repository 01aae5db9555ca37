//! What the rest of a cluster does while one part is away.

use std::time::Duration;

use reqwest::Method;
use shinchaku_shared::queue::{Queue, QueueName};
use shinchaku_tests::{Answer, Item, Page, Process, Relay, Role, Shinchaku, Site, Way, eventually};
use tokio::task::JoinSet;

use crate::rig::{Database, ask_for_polls, import, parked, publish, until_stored};

fn resident_megabytes(process: &Process) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn without_an_updater_a_backlog_stays_in_the_database_and_no_site_is_asked_twice() {
    const FEEDS: usize = 2000;
    const LEASE: Duration = Duration::from_secs(8);
    let shinchaku = Shinchaku::new(Way::Cluster).await.with("LEASE", &format!("{}s", LEASE.as_secs()));
    let sites: Vec<Site> = (1..=20).map(Site::on_host).collect();
    let page = Page::rss(&[Item::new("only")]).delayed(Duration::from_millis(20));
    let urls: Vec<String> = (0..FEEDS).map(|feed| sites[feed % 20].put(&format!("/{feed}"), page.clone())).collect();
    let asked = || -> Vec<(usize, String)> {
        let log =
            sites.iter().enumerate().flat_map(|(site, log)| log.log().into_iter().map(move |one| (site, one.path)));
        log.filter(|(_, path)| path != "/robots.txt").collect()
    };
    shinchaku.add(Role::Updater).await;
    import(&shinchaku, &urls).await;
    shinchaku.up().await;
    eventually("the fetching has begun", async || asked().len() > 20).await;
    shinchaku.kill(Role::Updater);

    tokio::time::sleep(LEASE * 2).await;
    let during = asked();
    assert!(during.len() < FEEDS / 2, "{} feeds were fetched for nobody", during.len());
    assert_eq!(during.iter().collect::<std::collections::HashSet<_>>().len(), during.len(), "a feed was asked twice");
    let queue = Queue::connect(&shinchaku.slot().amqp_url, "test").unwrap();
    eventually("RabbitMQ answers", async || queue.trouble().is_none()).await;
    for (queue_name, most) in [
        (QueueName::Jobs, 0),
        (QueueName::Documents, 0),
        (QueueName::Reports, during.len() as u64),
        (QueueName::Leases, 2),
    ] {
        let is_short = async || queue.depth(queue_name).await.is_some_and(|depth| depth <= most);
        eventually(&format!("at most {most} messages wait on {queue_name}"), is_short).await;
    }
    for role in [Role::Broker, Role::Fetcher, Role::Parser] {
        let megabytes = resident_megabytes(&shinchaku.running(role)[0]);
        assert!(megabytes < 200, "the {role} holds {megabytes} MiB");
    }

    shinchaku.up().await;
    until_stored(&shinchaku, FEEDS).await;
    parked(&shinchaku, 0).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn without_redis_two_fetchers_keep_a_hosts_pause_and_lose_nothing() {
    const PAUSE: Duration = Duration::from_millis(300);
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    let redis = Relay::to(&shinchaku.slot().redis_url).await;
    let shinchaku = shinchaku.with("REDIS_URL", &redis.url).with("HOST_DELAY", &format!("{}ms", PAUSE.as_millis()));
    shinchaku.up().await;
    shinchaku.add(Role::Fetcher).await;
    let fetchers = async |troubled: bool| {
        let status = shinchaku.record(&["status"]).await;
        let workers = status["workers"].as_array().unwrap().iter().filter(|worker| worker["role"] == "fetcher");
        workers.filter(|worker| worker["trouble"].to_string().contains("Redis") == troubled).count()
    };
    let feeds = |names: &[&str]| (0..10).map(|feed| publish(&site, &format!("/{feed}"), names)).collect::<Vec<_>>();
    eventually("both fetchers are at work", async || fetchers(false).await == 2).await;
    import(&shinchaku, &feeds(&["first"])).await;
    until_stored(&shinchaku, 10).await;

    redis.cut();
    eventually("status shows that both miss Redis", async || fetchers(true).await == 2).await;
    let before = site.log().len();
    feeds(&["second", "first"]);
    ask_for_polls(&shinchaku).await;
    until_stored(&shinchaku, 20).await;
    // The whole span, since a busy machine may hand two requests to the site at once.
    let log = site.log().split_off(before);
    let span = log[log.len() - 1].began - log[0].began;
    assert!(span >= PAUSE * (log.len() as u32 - 2), "{} requests came within {span:?}", log.len());

    redis.open();
    eventually("both use Redis again", async || fetchers(false).await == 2).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn connections_to_postgresql_that_go_silent_while_in_use_are_replaced() {
    /// As many as the updater has.
    const CONNECTIONS: i64 = 8;
    let shinchaku = Shinchaku::new(Way::Cluster).await;
    let postgres = Relay::to(&shinchaku.slot().postgres_url).await;
    let shinchaku = shinchaku.with("DATABASE_URL", &postgres.url);
    shinchaku.add(Role::Updater).await;
    let mut database = Database::of(&shinchaku).await;
    database.run("BEGIN; LOCK TABLE entries").await;
    let readers: JoinSet<_> =
        (0..CONNECTIONS).map(|_| shinchaku.request(Method::GET, "/api/v1/entries").send()).collect();
    database.until_waiting(CONNECTIONS).await;
    postgres.silence();
    drop(readers);
    database.run("ROLLBACK").await;
    postgres.open();

    let answers = async || Answer::to(shinchaku.request(Method::GET, "/api/v1/entries")).await.status == 200;
    eventually("the API answers again", answers).await;
}

#[tokio::test]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn a_job_that_is_leased_after_the_broker_gave_up_does_not_wait_for_its_lease_to_run_out() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::Cluster).await);
    shinchaku.add(Role::Updater).await;
    import(&shinchaku, &[publish(&site, "/feed", &["first"])]).await;
    let mut database = Database::of(&shinchaku).await;
    database.run("BEGIN; LOCK TABLE jobs IN SHARE MODE").await;
    shinchaku.up().await;
    eventually("the broker gives up", async || shinchaku.logs().contains("no updater answers")).await;
    database.run("ROLLBACK").await;
    until_stored(&shinchaku, 1).await;
}
