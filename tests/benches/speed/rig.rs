//! An installation that is measured.

use std::process::Stdio;

use shinchaku_tests::{Role, Services, Shinchaku, Way};

use crate::meter::{self, Cost};
use crate::web::Web;

#[derive(Clone, Copy)]
pub(crate) enum Setup {
    Sqlite,
    Postgres,
    Cluster,
}

impl Setup {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Setup::Sqlite => "one process, SQLite",
            Setup::Postgres => "one process, PostgreSQL",
            Setup::Cluster => "cluster",
        }
    }

    /// Nothing runs yet.
    pub(crate) async fn install(self) -> Shinchaku {
        match self {
            Setup::Sqlite => Shinchaku::new(Way::OneProcess).await,
            Setup::Postgres => Shinchaku::in_slot(Way::OneProcess, Services::shared().slot().await),
            Setup::Cluster => Shinchaku::new(Way::Cluster).await,
        }
    }
}

/// Runs a command, however long it takes. It must succeed.
pub(crate) async fn run(shinchaku: &Shinchaku, arguments: &[&str]) {
    let mut command = tokio::process::Command::from(shinchaku.command(arguments));
    let status = command.stdout(Stdio::null()).status().await.expect("the program runs");
    assert!(status.success(), "{arguments:?} failed:\n{}", shinchaku.logs());
}

/// In a cluster this starts the updater, and no other worker.
pub(crate) async fn import(shinchaku: &Shinchaku, web: &Web, feeds: usize) -> Cost {
    let list = shinchaku.file("feeds.txt", web.list(feeds));
    if shinchaku.way == Way::Cluster {
        shinchaku.add(Role::Updater).await;
    }
    meter::cost(run(shinchaku, &["import", &list])).await
}

/// Polls every source once, and checks how many entries are stored after that.
pub(crate) async fn poll_all(shinchaku: &Shinchaku, entries: usize) -> Cost {
    let cost = meter::cost(run(shinchaku, &["poll", "--all", "--json"])).await;
    assert_eq!(stored(shinchaku).await, entries);
    cost
}

/// Starts all that does not run, and waits until the schedule has had this many entries stored.
pub(crate) async fn crawl(shinchaku: &Shinchaku, entries: usize) {
    shinchaku.up().await;
    while stored(shinchaku).await < entries {
        tokio::time::sleep(std::time::Duration::from_millis(if entries > 100_000 { 1000 } else { 100 })).await;
    }
    assert_eq!(stored(shinchaku).await, entries);
}

async fn stored(shinchaku: &Shinchaku) -> usize {
    let status = match shinchaku.url() {
        Some(_) => shinchaku.get("/api/v1/status").await,
        None => shinchaku.record(&["status"]).await,
    };
    let problem = &status["attention"][0];
    assert!(problem["state"] != "failed", "a source has failed: {problem}");
    status["entries"].as_u64().expect("a count") as usize
}

/// The most memory that each running process has held.
pub(crate) fn peaks(shinchaku: &Shinchaku) -> String {
    let peak = |role: Role| meter::megabytes(shinchaku.running(role)[0].id(), "VmHWM");
    match shinchaku.way {
        Way::OneProcess => format!("serve {:.0}", peak(Role::Updater)),
        Way::Cluster => {
            Role::ALL.iter().map(|role| format!("{role} {:.0}", peak(*role))).collect::<Vec<_>>().join(", ")
        }
    }
}
