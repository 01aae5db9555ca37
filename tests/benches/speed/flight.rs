//! Sites that take 500 ms to answer: how many requests a fetcher keeps in flight, and what a second fetcher adds.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use shinchaku_tests::{Process, Role};

use crate::feeds::SMALL;
use crate::meter;
use crate::rig::{self, Setup};
use crate::web::{Plan, Web};

pub(crate) async fn flight() {
    println!("| scheme | hosts | fetchers × concurrency | most in flight | polls a second | fetcher's peak MB |");
    println!("|---|---|---|---|---|---|");
    // With 4,000 hosts, no connection is kept until its host's next poll.
    for (tls, hosts, fetchers, concurrency, feeds) in [
        (false, 1250, 1, 1024, 10_000),
        (true, 1250, 1, 1024, 10_000),
        (true, 4000, 1, 1024, 8000),
        (false, 1250, 1, 100, 5000),
        (false, 1250, 2, 100, 5000),
    ] {
        let plan = Plan { hosts, size: SMALL, latency: Duration::from_millis(500), tls };
        let web = Web::start(plan).await;
        let shinchaku = Setup::Cluster.install().await.with("CONCURRENCY", &concurrency.to_string());
        rig::import(&shinchaku, &web, feeds).await;
        let start_fetcher = |_| {
            let mut command = shinchaku.program("shinchaku-fetcher");
            command.envs(web.certificate.as_ref().map(|pem| ("SSL_CERT_FILE", shinchaku.file("web.pem", pem))));
            Process::spawn(&mut command)
        };
        let processes: Vec<Process> = (0..fetchers).map(start_fetcher).collect();
        shinchaku.add(Role::Parser).await;
        shinchaku.add(Role::Broker).await;
        // The first round also reads every robots.txt, and overlaps with the schedule's own polls.
        rig::poll_all(&shinchaku, feeds * SMALL.entries).await;
        web.state.most_in_flight.store(0, Relaxed);
        let rate = feeds as f64 / rig::poll_all(&shinchaku, feeds * SMALL.entries).await.wall;
        let (scheme, most) = (if tls { "https" } else { "http" }, web.state.most_in_flight.load(Relaxed));
        let memory = meter::megabytes(processes[0].id(), "VmHWM");
        println!("| {scheme} | {hosts} | {fetchers} × {concurrency} | {most} | {rate:.0} | {memory:.0} |");
    }
}
