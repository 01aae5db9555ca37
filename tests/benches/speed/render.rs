//! What a rendered poll costs, beside a plain poll of the same rows.

use serde_json::json;
use shinchaku_tests::{Page, Role, Site};

use crate::meter;
use crate::rig::{self, Setup};

const ROWS: usize = 20;
const POLLS: usize = 20;

pub(crate) async fn render() {
    let row = |day| format!("<li><time>2026-03-{day:02}</time> <a href=/news/{day}>Announcement number {day}</a></li>");
    let (site, rows) = (Site::new(), (1..=ROWS).rev().map(row).collect::<String>());
    site.put("/rows", Page::new("application/json", json!(rows).to_string()));
    let draw = "fetch('/rows', {method: 'POST'}).then(r => r.json()).then(rows => news.innerHTML = rows)";
    site.put("/app.js", Page::new("text/javascript", draw));
    let page = |list: &str| Page::html(format!("<title>News</title><main><ul id=news>{list}</main>"));
    let plain = site.put("/plain/", page(&format!("{rows}</ul>")));
    let drawn = site.put("/drawn/", page("</ul><script src=/app.js></script>"));

    println!("| a poll | wall ms | CPU ms | the browser's MB |\n|---|--:|--:|--:|");
    for (name, url, switches) in [("plain", plain, &[][..]), ("rendered", drawn, &["--render"])] {
        let shinchaku = Setup::Sqlite.install().await;
        shinchaku.up().await;
        let serve = shinchaku.running(Role::Fetcher)[0].id();
        let print = |what: &str, cost: meter::Cost, polls: usize| {
            let [wall, cpu] = [cost.wall, cost.cpu].map(|seconds| seconds * 1000.0 / polls as f64);
            println!("| {name}, {what} | {wall:.0} | {cpu:.0} | {:.0} |", meter::megabytes_of_descendants(serve));
        };
        let add = [&["add", &url, "--kind", "page"], switches].concat();
        print("the first", meter::cost(rig::run(&shinchaku, &add)).await, 1);
        let polls = async {
            for _ in 0..POLLS {
                rig::poll_all(&shinchaku, ROWS).await;
            }
        };
        print("a later one", meter::cost(polls).await, POLLS);
    }
}
