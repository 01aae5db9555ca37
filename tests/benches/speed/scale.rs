//! The two ends of the scale: a few sources at rest, and a million at work.

use std::time::{Duration, Instant};

use shinchaku_shared::message::{Fetch, Finding, LeaseRequest, Report};
use shinchaku_shared::queue::Queue;
use shinchaku_tests::{Role, Shinchaku};
use sqlx::Connection;
use tokio::time::sleep;

use crate::feeds::{FULL, SMALL};
use crate::meter;
use crate::rig::{self, Setup};
use crate::web::{Plan, Web};

const MINUTE: Duration = Duration::from_secs(60);
const HOSTS: usize = 10_000;

/// `serve` in the minute after it has crawled 500 feeds, and in its first minute after that.
pub(crate) async fn idle() {
    let (web, shinchaku) = (Web::start(Plan::quick(500, FULL)).await, Setup::Sqlite.install().await);
    rig::import(&shinchaku, &web, 500).await;
    rig::crawl(&shinchaku, 500 * FULL.entries).await;
    at_rest(&shinchaku, "after their first crawl").await;
    shinchaku.down().await;
    shinchaku.up().await;
    at_rest(&shinchaku, "after a restart").await;
}

async fn at_rest(shinchaku: &Shinchaku, when: &str) {
    let serve = shinchaku.running(Role::Updater)[0].id();
    let before = meter::own_cpu(serve).0;
    sleep(MINUTE).await;
    let share = (meter::own_cpu(serve).0 - before) / MINUTE.as_secs_f64() * 100.0;
    let [all, code] = ["VmRSS", "RssFile"].map(|line| meter::megabytes(serve, line));
    println!("`serve` with 500 sources, {when}: {all:.0} MB ({code:.0} of them code), {share:.2}% of a core");
}

/// A million small feeds on 10,000 hosts, with the usual pause between requests to a host.
pub(crate) async fn million() {
    let sources = std::env::var("SHINCHAKU_BENCH_SOURCES").map_or(1_000_000, |count| count.parse().expect("a number"));
    let web = Web::start(Plan::quick(HOSTS, SMALL)).await;
    for sources in [HOSTS, sources] {
        let shinchaku = Setup::Cluster.install().await.with("HOST_DELAY", "1s");
        let import = rig::import(&shinchaku, &web, sources).await;
        let peak = meter::megabytes(shinchaku.running(Role::Updater)[0].id(), "VmHWM");
        println!(
            "{sources} sources: imported in {:.1} s with {peak:.0} MB; 500 jobs leased in {:.1} ms",
            import.wall,
            lease_time(&shinchaku).await
        );
        if sources > HOSTS {
            sustain(&shinchaku, sources).await;
        }
    }
}

/// The median time in milliseconds for which a broker waits for 500 jobs. They are handed back afterwards.
async fn lease_time(shinchaku: &Shinchaku) -> f64 {
    let queue = Queue::connect(&shinchaku.slot().amqp_url, "benchmark").expect("the URL of RabbitMQ");
    let (mut times, mut reports) = (Vec::new(), Vec::new());
    for _ in 0..15 {
        let start = Instant::now();
        let reply = queue.ask(&LeaseRequest { limit: 500, wait: Duration::ZERO }, MINUTE).await.expect("an answer");
        times.push(start.elapsed());
        assert_eq!(reply.jobs.len(), 500);
        let back = || Finding::HandedBack { wait: Duration::ZERO };
        reports.extend(reply.jobs.into_iter().map(|job| Report {
            ticket: job.ticket,
            fetch: Fetch::default(),
            finding: back(),
        }));
    }
    futures_util::future::try_join_all(reports.iter().map(|report| queue.send(report))).await.expect("small messages");
    queue.close().await;
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// Crawls every source once, makes all due again, and counts the schedule's unchanged polls.
async fn sustain(shinchaku: &Shinchaku, sources: usize) {
    let first = meter::cost(rig::crawl(shinchaku, sources * SMALL.entries)).await;
    println!("first crawl: {:.0} s, {:.0} polls a second", first.wall, sources as f64 / first.wall);
    // In place of waiting for their intervals to pass.
    shinchaku.terminate(Role::Broker).await;
    let mut database = sqlx::PgConnection::connect(&shinchaku.slot().postgres_url).await.expect("PostgreSQL answers");
    let sql = "BEGIN; SELECT id FROM counters FOR UPDATE; UPDATE targets SET due_at = id WHERE due_at IS NOT NULL;
               UPDATE hosts SET due_at = 0; COMMIT";
    sqlx::raw_sql(sql).execute(&mut database).await.expect("the sources are made due");
    shinchaku.up().await;
    sleep(MINUTE / 6).await;
    let before = unchanged_polls(shinchaku).await;
    let cost = meter::cost(sleep(MINUTE)).await;
    let polls = unchanged_polls(shinchaku).await - before;
    println!(
        "unchanged polls: {:.0} a second over a minute, {:.2} ms of CPU each",
        polls / cost.wall,
        cost.cpu * 1000.0 / polls
    );
    println!("peak MB: {}", rig::peaks(shinchaku));
}

async fn unchanged_polls(shinchaku: &Shinchaku) -> f64 {
    let metrics = shinchaku.request(reqwest::Method::GET, "/metrics").send().await.expect("an answer");
    let text = metrics.text().await.expect("its text");
    let count = text.lines().find_map(|line| line.strip_prefix("shinchaku_polls_total{outcome=\"unchanged\"} "));
    count.map_or(0.0, |count| count.parse().expect("a number"))
}
