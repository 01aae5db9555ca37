//! `--archive`.

use std::path::PathBuf;

use serde_json::{Value, json};
use shinchaku_tests::{Item, Page, Role, Shinchaku, Site, Way, both_ways, eventually};

use crate::replay::{answers, records, replay};
use crate::steps::{add, has, mentions, news, put_robots};

async fn archiving(way: Way) -> Shinchaku {
    let shinchaku = Shinchaku::new(way).await;
    let folder = shinchaku.path("archives");
    let shinchaku = shinchaku.with("WARC_DIR", folder.to_str().unwrap());
    shinchaku.up().await;
    shinchaku
}

fn files(shinchaku: &Shinchaku) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(shinchaku.path("archives")).unwrap().map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == "gz").collect()
}

/// The record that a poll names.
fn named<'a>(records: &'a [Value], poll: &Value) -> &'a Value {
    let is_named = |record: &&Value| ["file", "offset", "digest"].iter().all(|key| record[key] == poll["warc"][key]);
    records.iter().find(is_named).unwrap_or_else(|| panic!("{poll:#} names none of {records:#?}"))
}

async fn documents_and_articles_are_archived_with_robots_txt_and_without_credentials(way: Way) {
    let (shinchaku, site) = (archiving(way).await, Site::new());
    put_robots(&site, "Disallow: /private/");
    let article = site.put("/1", Page::html("<p>洗剤を自主回収いたします。</p>").header("set-cookie", "s=secret"));
    let feed = site.put("/feed", Page::rss(&[Item { link: Some(article.clone()), ..Item::new("one") }]).gzipped());
    let old = site.put("/old", Page::redirect(302, "/feed"));
    // This leaves robots.txt in the fetcher's memory.
    add(&shinchaku, &site.put("/other", news(0..1)), &[]).await;
    assert!(!shinchaku.path("archives").exists());

    let options = ["--kind", "feed", "--archive", "--full-text", "--header", "X-Key: secret"];
    let source = add(&shinchaku, &old.replace("://", "://me:secret@"), &options).await;
    eventually("the article is read", async || source.entries().await[0]["article"]["state"] == "read").await;
    let again = source.poll().await;

    let (files, robots) = (files(&shinchaku), site.url("/robots.txt"));
    let records = records(&files).await;
    let responses = [&robots, &old, &feed, &article, &old].map(|url| format!("response {url}"));
    assert_eq!(answers(&records), [&responses[..], &[format!("revisit {feed}")]].concat());
    has(named(&records, source.first_poll()), json!({"type": "response", "url": feed}));
    has(named(&records, &again), json!({"type": "revisit", "url": feed}));
    let all = json!(records).to_string().to_lowercase();
    assert!(all.contains("user-agent") && !all.contains("secret") && !all.contains("authorization"), "{all}");
    assert!(replay(&article, &files).await.contains("自主回収"));
}

async fn a_record_that_a_kill_has_cut_is_removed_at_the_next_start(way: Way) {
    let (shinchaku, site) = (archiving(way).await, Site::new());
    let source = add(&shinchaku, &site.put("/feed", news(0..1)), &["--kind", "feed", "--archive"]).await;
    shinchaku.kill(Role::Fetcher);
    let file = files(&shinchaku).remove(0);
    let whole = std::fs::read(&file).unwrap();
    std::fs::write(&file, [&whole[..], &whole[..50]].concat()).unwrap();

    shinchaku.add(Role::Fetcher).await;
    eventually("the file is mended", async || std::fs::read(&file).unwrap() == whole).await;
    site.put("/feed", news(0..2));
    let poll = source.poll().await;
    has(named(&records(&[file]).await, &poll), json!({"type": "response"}));
}

async fn an_archive_that_cannot_be_written_fails_the_poll_and_loses_no_entry(way: Way) {
    let (shinchaku, site) = (archiving(way).await, Site::new());
    let source = add(&shinchaku, &site.put("/feed", news(0..1)), &["--kind", "feed"]).await;
    let obstacle = shinchaku.file("archives", "");
    source.run("edit", &["--archive"]).await;
    site.put("/feed", news(0..2));
    let poll = source.poll().await;
    has(&poll, json!({"outcome": "failed", "blame": "us", "warc": null}));
    mentions(&poll["message"], "SHINCHAKU_WARC_DIR");

    std::fs::remove_file(obstacle).unwrap();
    assert!(source.poll().await["warc"].is_object());
    assert_eq!(source.entries().await.len(), 2);
}

both_ways!(
    an_archive_that_cannot_be_written_fails_the_poll_and_loses_no_entry,
    #[ignore = "needs warcio and pywb"]
    documents_and_articles_are_archived_with_robots_txt_and_without_credentials,
    #[ignore = "needs warcio"]
    a_record_that_a_kill_has_cut_is_removed_at_the_next_start,
);
