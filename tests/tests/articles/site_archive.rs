//! `sitemap --warc` and `sitemap --agent`.

use std::time::Duration;

use shinchaku_tests::{Page, Process, Shinchaku, Site, Way, eventually};

use crate::full_text::put_sitemap;
use crate::replay::{answers, records, replay};
use crate::steps::put_robots;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs warcio and pywb"]
async fn a_site_is_archived_in_one_command_and_replays() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    put_robots(&site, "Disallow: /private/");
    put_sitemap(&site, &["/a", "/old", "/private/b", "/gone"]);
    let page = Page::html("<html><body><p>新しい洗剤</p></body></html>").gzipped();
    site.put("/a", page.clone());
    site.put("/old", Page::redirect(301, "/copy"));
    site.put("/copy", page);
    let file = [shinchaku.path("site.warc.gz")];

    let output = shinchaku.run(&["sitemap", &site.url(""), "--warc", file[0].to_str().unwrap()]).await;
    assert_eq!(output.status, Some(0), "{output:#?}");
    assert!(output.stderr.ends_with("archived=3 already=0 failed=0\nkept=3 skipped=1\n"), "{output:#?}");
    let expected = [
        "response /robots.txt",
        "response /sitemap.xml",
        "response /a",
        "response /old",
        "revisit /copy",
        "response /gone",
    ];
    assert_eq!(answers(&records(&file).await), expected.map(|line| line.replace(' ', &format!(" {}", site.url("")))));
    assert!(replay(&site.url("/copy"), &file).await.contains("<p>新しい洗剤</p>"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs warcio and pywb"]
async fn a_run_that_was_killed_goes_on_with_what_is_missing() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    put_sitemap(&site, &["/a", "/busy", "/slow"]);
    site.put("/a", Page::html("a"));
    site.put("/busy", Page::empty(500));
    site.put("/slow", Page::html("slow").delayed(Duration::from_mins(5)));
    let file = [shinchaku.path("site.warc.gz")];
    let arguments = ["sitemap", &site.url(""), "--warc", file[0].to_str().unwrap()];
    let first = Process::spawn(&mut shinchaku.command(&arguments));
    eventually("it waits for the last page", async || !site.requests("/slow").is_empty()).await;
    first.kill();
    let bytes = std::fs::read(&file[0]).unwrap();
    std::fs::write(&file[0], &bytes[..bytes.len() - 20]).unwrap();

    site.put("/busy", Page::html("busy"));
    site.put("/slow", Page::html("slow"));
    let output = shinchaku.run(&arguments).await;
    assert!(output.stderr.contains("archived=2 already=1 failed=0"), "{output:#?}");
    assert_eq!(site.requests("/a").len(), 1);
    assert!(
        answers(&records(&file).await)
            .ends_with(&["/busy", "/slow"].map(|path| format!("response {}", site.url(path))))
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_list_may_be_made_for_another_crawler() {
    let (shinchaku, site) = (Shinchaku::new(Way::OneProcess).await, Site::new());
    put_robots(&site, "Disallow: /a\n\nUser-agent: Wget\nDisallow: /b");
    put_sitemap(&site, &["/a", "/b"]);
    assert_eq!(shinchaku.run(&["sitemap", &site.url("")]).await.stdout.trim(), site.url("/b"));
    assert_eq!(shinchaku.run(&["sitemap", &site.url(""), "--agent", "Wget"]).await.stdout.trim(), site.url("/a"));
}
