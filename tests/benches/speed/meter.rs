//! CPU time and memory, from Linux's `/proc`.

use std::fs;
use std::time::Instant;

/// `/proc` counts in hundredths of a second on every architecture.
const TICKS: f64 = 100.0;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub wall: f64,
    /// Of our programs and of the services, without the synthetic web.
    pub cpu: f64,
}

pub(crate) async fn cost(work: impl Future<Output = ()>) -> Cost {
    let (cpu_before, start) = (cpu(), Instant::now());
    work.await;
    Cost { wall: start.elapsed().as_secs_f64(), cpu: cpu() - cpu_before }
}

/// The CPU seconds of one process, and of the children that it has waited for.
pub(crate) fn own_cpu(process: u32) -> (f64, f64) {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let seconds: Vec<f64> =
        fields.skip(11).take(4).filter_map(|field| field.parse::<f64>().ok()).map(|ticks| ticks / TICKS).collect();
    (seconds.iter().take(2).sum(), seconds.iter().skip(2).sum())
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let ids: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    ids.split_whitespace().filter_map(|id| id.parse().ok()).collect()
}

fn tree_cpu(process: u32) -> f64 {
    let (own, waited_for) = own_cpu(process);
    own + waited_for + children(process).into_iter().map(tree_cpu).sum::<f64>()
}

/// The memory of all that a process has started, in megabytes. A page that they share counts once.
pub(crate) fn megabytes_of_descendants(process: u32) -> f64 {
    let own = |child| {
        let rollup = fs::read_to_string(format!("/proc/{child}/smaps_rollup")).unwrap_or_default();
        megabytes_in(&rollup, "Pss").unwrap_or_default()
    };
    children(process).into_iter().map(|child| own(child) + megabytes_of_descendants(child)).sum()
}

fn cpu() -> f64 {
    let folder = std::env::var("SHINCHAKU_SERVICES_DIR").expect("run this with scripts/bench");
    let service = |name| {
        let noted =
            fs::read_to_string(format!("{folder}/{name}.pid")).expect("the services run as processes of this machine");
        tree_cpu(noted.split(' ').next().and_then(|id| id.parse().ok()).expect("a process id"))
    };
    let this = std::process::id();
    ["rabbitmq", "redis", "postgres"].map(service).iter().sum::<f64>() + tree_cpu(this) - own_cpu(this).0
}

/// A line of a process's status in megabytes: `VmRSS` is what it holds now, `VmHWM` the most that it has held.
pub(crate) fn megabytes(process: u32, line: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).expect("a process that runs");
    megabytes_in(&status, line).expect("the line in its status")
}

fn megabytes_in(text: &str, line: &str) -> Option<f64> {
    let kibibytes: f64 = text.split(line).nth(1)?.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
