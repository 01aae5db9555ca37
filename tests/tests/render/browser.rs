//! A browser that is missing, does not start, or crashes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways, eventually};

use crate::newsroom::{data, rows, running};

async fn without_a_browser_the_source_is_not_polled_and_others_are(way: Way) {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(way).await.with("BROWSER", "none"));
    shinchaku.up().await;
    let url = running(&site, "/news/", &format!("draw({})", rows(3)));
    assert_eq!(shinchaku.records_with(1, &["add", &url, "--render"]).await[0]["error"]["reason"], "no_browser");

    shinchaku.record(&["add", &url, "--render", "--no-fetch"]).await;
    assert_eq!(shinchaku.records_with(1, &["poll", &url]).await[0]["reason"], "no_browser");
    let state = &shinchaku.record(&["why"]).await["sources"][0];
    assert!(state["state"] == "not_polled" && state["message"].as_str().unwrap().contains("Chromium"), "{state}");
    let feed = site.put("/feed", Page::rss(&Item::several("news", 0..2)));
    assert_eq!(shinchaku.record(&["add", &feed]).await["entries"], 2);

    // In a cluster the fetcher without a browser stays, and must leave the job alone.
    if way == Way::OneProcess {
        shinchaku.down().await;
    }
    let shinchaku = shinchaku.without("BROWSER");
    shinchaku.add(Role::Fetcher).await;
    eventually("a fetcher with a browser is heard", async || {
        let status = shinchaku.record(&["status"]).await;
        status["workers"].as_array().unwrap().iter().any(|worker| worker["has_browser"] == true)
    })
    .await;
    assert_eq!(shinchaku.record(&["poll", &url]).await["items"], 3);
    assert_eq!(shinchaku.record(&["why"]).await["complete"], true);
}

both_ways!(without_a_browser_the_source_is_not_polled_and_others_are);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn running_without_a_sandbox_takes_the_setting_that_the_error_names() {
    // It stands for a machine without user namespaces.
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("chromium");
    let code = "case \"$*\" in *--no-sandbox*) exec chromium \"$@\";; esac; echo 'No usable sandbox!' >&2; exit 1";
    fs::write(&program, format!("#!/bin/sh\n{code}\n")).unwrap();
    for path in [folder.path(), &program] {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let site = Site::new();
    let url = running(&site, "/news/", &format!("draw({})", rows(3)));
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("BROWSER", program.to_str().unwrap());

    let refused = shinchaku.run(&["parse", &url, "--render"]).await;
    assert!(refused.status == Some(1) && refused.stderr.contains("SHINCHAKU_BROWSER_SANDBOX=false"), "{refused:#?}");
    let parsed = shinchaku.with("BROWSER_SANDBOX", "false").record(&["parse", &url, "--render"]).await;
    assert_eq!(parsed["entries"].as_array().unwrap().len(), 3);
}

/// The processes that any thread of a process has started.
fn children(parent: u32) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).unwrap().flatten();
    let ids: String = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    ids.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_browser_starts_on_demand_and_its_crash_costs_one_poll() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let server = shinchaku.running(Role::Fetcher)[0].id();
    let url = running(&site, "/news/", "fetch('/list').then(r => r.json()).then(draw)");
    site.put("/list", data(3).delayed(Duration::from_secs(600)));
    assert_eq!(children(server), []);

    let crash = async {
        eventually("the page asks for its list", async || !site.requests("/list").is_empty()).await;
        kill_process(children(server)[0], Signal::KILL).unwrap();
    };
    let add = ["add", &url, "--render", "--kind", "page"];
    let (source, ()) = tokio::join!(shinchaku.record(&add), crash);
    assert_eq!(source["last_poll"]["reason"], "render_failed");
    site.put("/list", data(3));
    assert_eq!(shinchaku.record(&["poll", "--all"]).await["items"], json!(3));

    let browser = children(server)[0];
    shinchaku.down().await;
    assert!(rustix::process::test_kill_process(browser).is_err());
}
