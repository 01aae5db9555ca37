//! The real newsboat, in its `feedhq` mode.

use std::process::{Command, Stdio};

use shinchaku_tests::{Output, Shinchaku, Site, Way, both_ways, eventually, in_time};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::reader::Reader;
use crate::{read, watch};

const NEWSBOAT: &str = "newsboat -C newsboat.conf -u newsboat.urls -c newsboat.db";

fn command(shinchaku: &Shinchaku, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(shinchaku.path("")).env("HOME", shinchaku.path("")).env("no_proxy", "*").env("TERM", "xterm");
    command
}

async fn unread_after_reload(shinchaku: &Shinchaku) -> String {
    let mut newsboat = command(shinchaku, "newsboat");
    newsboat.args(NEWSBOAT.split(' ').skip(1)).args(["-x", "reload", "print-unread"]);
    let output = Output::of(newsboat).await;
    assert_eq!(output.status, Some(0), "{output:#?}");
    output.stdout.split(' ').next().unwrap().into()
}

/// Runs it on a terminal, waits for its list of feeds, types the keys and quits.
async fn press(shinchaku: &Shinchaku, keys: &str) {
    let mut terminal = tokio::process::Command::from(command(shinchaku, "script"));
    terminal.args(["-qec", &format!("stty rows 24 cols 80; {NEWSBOAT}"), "/dev/null"]);
    let mut running = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let (mut keyboard, mut screen) = (running.stdin.take().unwrap(), running.stdout.take().unwrap());
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains("Your feeds") {
        let read = in_time("newsboat lists its feeds", screen.read_buf(&mut shown)).await.unwrap();
        assert!(read > 0, "newsboat ended with {}", String::from_utf8_lossy(&shown));
    }
    keyboard.write_all(format!("{keys}Q").as_bytes()).await.unwrap();
    in_time("newsboat quits", screen.read_to_end(&mut shown)).await.unwrap();
    assert!(running.wait().await.unwrap().success());
}

async fn marks_pass_between_newsboat_and_the_console(way: Way) {
    let (shinchaku, site) = (Shinchaku::start(way).await, Site::new());
    watch(&shinchaku, &site, "news", 3).await;
    let reader = Reader::new(&shinchaku, "aki", false).await;
    // Its special feeds are at fixed addresses on the internet.
    let settings = format!(
        "urls-source feedhq\nfeedhq-url {}\nfeedhq-login aki\nfeedhq-password {}\nfeedhq-show-special-feeds no\n\
         article-sort-order title-asc\ngoto-first-unread no\n",
        shinchaku.url().unwrap(),
        reader.token
    );
    shinchaku.file("newsboat.conf", settings);
    shinchaku.file("newsboat.urls", "");
    assert_eq!(unread_after_reload(&shinchaku).await, "3");

    // Opens the feed, and toggles its first article.
    press(&shinchaku, "\nN").await;
    assert_eq!(reader.titles("read=true").await, ["news-0"]);
    press(&shinchaku, "\nN").await;
    assert_eq!(reader.titles("read=true").await, [""; 0]);

    let chromium = read::open(&shinchaku, &reader.token).await;
    read::shows(&chromium, "news", 3).await;
    for (key, unread) in [("j", 2), ("m", 3)] {
        chromium.press(key).await;
        eventually("the mark is saved", async || reader.titles("read=false").await.len() == unread).await;
        assert_eq!(unread_after_reload(&shinchaku).await, unread.to_string());
    }
    press(&shinchaku, "A").await;
    chromium.press("r").await;
    read::shows(&chromium, "news", 0).await;
}

both_ways!(
    #[ignore = "needs newsboat and chromedriver"]
    marks_pass_between_newsboat_and_the_console
);
