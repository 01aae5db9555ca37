//! How long the reader takes with 1,000 sources and a million unread entries.

use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;
use shinchaku_shared::time::Time;
use shinchaku_tests::chromium::Chromium;
use shinchaku_tests::{Answer, Shinchaku};

use crate::console::execute;
use crate::feeds::FULL;
use crate::rig::{self, Setup};
use crate::web::{Plan, Web};

const SOURCES: usize = 1000;
/// With the crawled entries, these make a million.
const COPIES: i64 = 49;
const TRIES: usize = 21;
/// A person looks at a source for at least this long before the next `s`.
const GLANCE: Duration = Duration::from_millis(500);

/// Presses `s`, and gives the milliseconds until a frame with the next source's entries has been drawn.
const PRESS_S: &str = "const done = arguments[0], start = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(document.getElementById('entries'), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 's', bubbles: true }));";

pub(crate) async fn reader() {
    for setup in [Setup::Sqlite, Setup::Postgres] {
        let (web, shinchaku, start) = (Web::start(Plan::quick(500, FULL)).await, setup.install().await, Time::now());
        rig::run(&shinchaku, &["import", &shinchaku.file("feeds.txt", web.list(SOURCES))]).await;
        rig::crawl(&shinchaku, SOURCES * FULL.entries).await;
        shinchaku.down().await;
        execute(setup, &shinchaku, history(start.0)).await;
        shinchaku.up().await;
        let made = shinchaku.post("/api/v1/tokens", &json!({"scope": "reader", "name": "aki"})).await;
        let token = made["token"].as_str().expect("a secret");

        println!("{}\n\n| what | median ms | slowest ms |\n|---|--:|--:|", setup.name());
        for (what, path) in [
            ("the list, with unread counts", "/api/v1/reader/subscriptions?limit=1000"),
            ("a source's first page", "/api/v1/reader/entries?read=false&limit=20&source=500"),
            ("the first page of all", "/api/v1/reader/entries?read=false&limit=20"),
            ("10,000 unread ids", "/reader/api/0/stream/items/ids?n=10000&ot=1&xt=user/-/state/com.google/read"),
        ] {
            let scheme = if path.starts_with("/api/") { "Bearer " } else { "GoogleLogin auth=" };
            print_row(what, requests(&shinchaku, path, &format!("{scheme}{token}")).await);
        }
        let chromium = Chromium::start().await;
        let url = format!("{}/login?token={token}", shinchaku.url().expect("a server"));
        chromium.window.goto(&url).await.expect("the reader opens");
        chromium.find("//article").await;
        print_row("`s` in Chromium, until drawn", presses(&chromium, GLANCE).await);
        print_row("`s` with no pause between", presses(&chromium, Duration::ZERO).await);
        println!();
    }
}

fn print_row(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!("| {what} | {} | {} |", times[TRIES / 2].as_millis(), times[TRIES - 1].as_millis());
}

async fn requests(shinchaku: &Shinchaku, path: &str, authorization: &str) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..TRIES {
        let start = Instant::now();
        let answer = Answer::to(shinchaku.anonymous(Method::GET, path).header("authorization", authorization)).await;
        times.push(start.elapsed());
        assert_eq!(answer.status, 200, "{path}: {answer:#?}");
    }
    times
}

async fn presses(chromium: &Chromium, pause: Duration) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..TRIES {
        tokio::time::sleep(pause).await;
        let time = chromium.window.execute_async(PRESS_S, Vec::new()).await.expect("the next source is shown");
        times.push(Duration::from_secs_f64(time.as_f64().expect("a time") / 1000.0));
        chromium.find("//article[20]").await;
    }
    times
}

/// In place of crawling for seven weeks: copies what was crawled since `start` to each day before it. The copies have
/// no text, which the reader reads only for the entries that it shows.
fn history(start: i64) -> String {
    let copy = |copy: i64| {
        let earlier = copy * 86_400_000;
        format!(
            "INSERT INTO entries (cursor, source, id_key, content_key, fingerprint, revision, pruned, wordings,
                 first_seen, initial, matched, private, id, link, title)
             SELECT cursor - {earlier}000, source, id_key + {copy}, content_key + {copy}, fingerprint, 1, 0,
                 wordings, first_seen - {earlier}, 1, 1, 0, id, link, title
             FROM entries WHERE cursor >= {start}000;"
        )
    };
    let copies: String = (1..=COPIES).rev().map(copy).collect();
    format!("BEGIN; {copies} UPDATE counters SET entries = (SELECT count(*) FROM entries); COMMIT; ANALYZE entries")
}
