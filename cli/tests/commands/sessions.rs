//! Commands on stored data: alone, side by side, and beside a server.

use serde_json::{Value, json};

use crate::harness::{Product, Site, feed};

fn field(records: &[Value], name: &str) -> Value {
    records.iter().map(|record| record[name].clone()).collect()
}

#[test]
fn a_source_lives_the_same_life_in_process_and_against_a_server() {
    for with_server in [false, true] {
        let (product, site) = (Product::new(), Site::new());
        let _server = with_server.then(|| product.start("serve")).inspect(|server| server.prints(&["login?token="]));
        let url = site.serve("/feed", 200, &feed(&["one"]));
        assert_eq!(product.records(&format!("add {url} --every 2h"))[0]["last_poll"]["new"], 1);
        assert_eq!(product.records("poll Notes")[0]["reason"], "same_body");

        site.serve("/feed", 200, &feed(&["two", "one"]));
        assert_eq!(product.records("poll --all")[0]["new"], 1);
        assert_eq!(field(&product.records("entries"), "title"), json!(["one", "two"]));
        assert_eq!(product.records("edit Notes --every=")[0]["every"], Value::Null);

        site.serve("/feed", 404, "");
        assert_eq!(product.run("poll Notes").status, 1);
        assert_eq!(field(&product.records("log Notes"), "outcome"), json!(["new", "unchanged", "new", "failed"]));
        assert_eq!(product.records("why")[0]["complete"], false);

        product.records(&format!("remove {url}"));
        assert_eq!(product.records("status")[0]["entries"], 0);
    }
}

#[test]
fn commands_on_one_folder_take_turns() {
    let (product, site) = (Product::new(), Site::new());
    std::thread::scope(|scope| {
        for number in 0..4 {
            let (product, url) = (&product, site.serve(&format!("/{number}"), 200, &feed(&["one"])));
            scope.spawn(move || product.records(&format!("add {url}")));
        }
    });
    assert_eq!(product.records("entries").len(), 4);
}

#[test]
fn a_second_server_is_refused_and_a_killed_one_is_not_waited_for() {
    let product = Product::new();
    let server = product.start("serve");
    server.prints(&["login?token="]);
    let second = product.run("serve");
    assert!(second.status == 1 && second.notes.contains("already runs"), "{second:?}");
    drop(server);
    assert_eq!(product.records("status")[0]["sources"], 0);
}

#[test]
fn a_token_that_was_set_is_not_printed_into_a_pipe() {
    let product = Product::new();
    let greeting = product.start("serve --json --token open-sesame").line();
    assert!(greeting.contains("/login") && !greeting.contains("open-sesame"), "{greeting}");
}

#[test]
fn following_holds_up_no_poll_and_skips_no_entry() {
    let (product, site) = (Product::new(), Site::new());
    product.records(&format!("add {}", site.serve("/feed", 200, &feed(&["one"]))));
    let follower = product.start("entries --follow --json");
    assert!(follower.line().contains("\"one\""));
    site.serve("/feed", 200, &feed(&["two", "one"]));
    product.records("poll --all");
    assert!(follower.line().contains("\"two\""));
}

#[test]
fn people_see_the_latest_entries_and_scripts_see_all() {
    let (product, site) = (Product::new(), Site::new());
    let titles: Vec<String> = (0..1100).map(|number| format!("title-{number}")).collect();
    product.records(&format!("add {}", site.serve("/feed", 200, &feed(&titles))));
    assert_eq!(product.records("entries").len(), 1100);
    assert_eq!(product.records("entries --limit 1001").len(), 1001);
    assert_eq!(product.run("entries").output.matches("title-").count(), 50);
}

#[test]
fn serve_goes_on_past_a_url_that_cannot_be_added_and_prints_news() {
    let (product, site) = (Product::new(), Site::new());
    let url = site.serve("/feed", 200, &feed(&["one"]));
    let barren = Site::new();
    let server = product.start(&format!("serve {} {url}", barren.origin));
    server.prints(&["Added Notes"]);
    site.serve("/feed", 200, &feed(&["fresh", "one"]));
    product.records("poll --all");
    server.prints(&["fresh"]);
    assert_eq!(server.stop(), Some(0));
}

#[test]
fn the_demo_shows_news_a_failure_and_a_gap_and_keeps_nothing() {
    let product = Product::new();
    let demo = product.start("serve --demo");
    demo.prints(&["/posts/", "/guide/", "/news/article/", "failed      Old Town Gazette", "gap         Tide Wire"]);
    assert_eq!(demo.stop(), Some(0));
    assert_eq!(std::fs::read_dir(&product.folder).unwrap().count(), 0);
}

#[test]
fn the_commands_that_the_demo_prints_end_in_a_mailed_report() {
    let product = Product::new();
    let demo = product.start("serve --demo");
    let lines = std::iter::repeat_with(|| demo.line()).skip_while(|line| !line.starts_with("Try a morning's work"));
    let hints: Vec<String> = lines.skip(1).take_while(|line| line.starts_with("  shinchaku ")).collect();
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_shinchaku"));
    let typed = hints.iter().map(|hint| {
        let mut shell = std::process::Command::new("/bin/sh");
        let ran = shell.args(["-c", hint]).env_clear().env("PATH", program.parent().unwrap()).output().unwrap();
        // One address of the sample spreadsheet leads nowhere.
        assert!(ran.status.success() || hint.contains("import"), "{hint}: {ran:?}");
        String::from_utf8(ran.stdout).unwrap()
    });
    let printed: String = typed.collect();
    for part in ["Added 4 sources", "Northwind launches a cold-water laundry detergent", "Also in"] {
        assert!(printed.contains(part), "{part} in {printed}");
    }
    demo.prints(&["A mail has arrived"]);
}

#[test]
fn repair_changes_a_source_only_when_told() {
    let (product, site) = (Product::new(), Site::new());
    let old = site.serve("/old", 200, &feed(&["one"]));
    product.records(&format!("add {old}"));
    site.serve("/old", 404, "");
    let new = site.serve("/feed.json", 200, &feed(&["two", "one"]));
    assert_eq!(product.records("repair Notes")[0]["url"], old);
    let repaired = &product.records("repair Notes --yes")[0];
    assert_eq!((&repaired["url"], &repaired["last_poll"]["new"]), (&json!(new), &json!(1)));
}

#[test]
fn an_interrupted_poll_is_not_recorded_as_a_failure() {
    let (product, silent) = (Product::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    product.records(&format!("add http://{}/feed --kind feed --no-fetch", silent.local_addr().unwrap()));
    let poll = product.start("poll");
    let _request = silent.accept().unwrap();
    assert_eq!(poll.stop(), Some(130));
    assert_eq!(product.records("log"), Vec::<Value>::new());
}
