//! A list that does not appear is a failure with its cause, even for a source that may be empty.

use std::time::Duration;

use shinchaku_tests::{Page, Shinchaku, Site, Way};

use crate::newsroom::{rows, running, script, shell};

async fn assert_fails(shinchaku: &Shinchaku, url: &str, reason: &str, cause: &str) {
    let source = shinchaku.record(&["add", url, "--render", "--kind", "page", "--allow-empty"]).await;
    let poll = &source["last_poll"];
    assert!(poll["reason"] == reason && poll["message"].as_str().unwrap().contains(cause), "{poll:#}");
    assert_eq!(shinchaku.record(&["why", url]).await["complete"], false);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_script_that_fails_or_is_disallowed_is_the_cause() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    site.put("/robots.txt", Page::text("User-agent: *\nDisallow: /private/"));
    site.put("/private/app.js", script(format!("draw({})", rows(3))));
    site.put("/gone.json", Page::empty(410));

    let disallowed = site.put("/disallowed", shell(r#"<script src="/private/app.js"></script>"#));
    assert_fails(&shinchaku, &disallowed, "robots_disallowed", "/private/app.js").await;
    assert!(site.requests("/private/app.js").is_empty());
    assert_fails(&shinchaku, &running(&site, "/throws", "drow([])"), "render_failed", "drow is not defined").await;
    let gone = running(&site, "/gone", "fetch('/gone.json').then(r => r.json()).then(draw)");
    assert_fails(&shinchaku, &gone, "http_status", "410").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_page_that_hangs_is_given_up() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await.with("RENDER_TIMEOUT", "2s"));
    shinchaku.up().await;
    site.put("/slow", Page::text("").delayed(Duration::from_secs(600)));
    assert_fails(&shinchaku, &running(&site, "/loops", "for (;;);"), "timeout", "SHINCHAKU_RENDER_TIMEOUT").await;
    assert_fails(&shinchaku, &running(&site, "/waits", "fetch('/slow')"), "timeout", "SHINCHAKU_RENDER_TIMEOUT").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_page_keeps_within_its_requests_and_bytes() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await);
    let shinchaku = shinchaku.with("MAX_RENDER_REQUESTS", "10").with("MAX_DOCUMENT", "1MiB");
    shinchaku.up().await;
    site.put("/small", Page::text(""));
    site.put("/large", Page::text(" ".repeat(400 << 10)).gzipped());

    let many = running(&site, "/many", "for (let n = 0; n < 50; n++) fetch('/small?' + n)");
    assert_fails(&shinchaku, &many, "too_large", "SHINCHAKU_MAX_RENDER_REQUESTS").await;
    assert_eq!(site.requests("/small").len(), 10);
    let much = running(&site, "/much", "for (let n = 0; n < 8; n++) fetch('/large?' + n)");
    assert_fails(&shinchaku, &much, "too_large", "SHINCHAKU_MAX_DOCUMENT").await;
    assert_eq!(site.requests("/large").len(), 3);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_challenge_is_reported_and_its_script_is_not_run() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let wall = site.put("/wall", Page::html("<title>Just a moment...</title><script>fetch('/answer')</script>"));
    assert_fails(&shinchaku, &wall, "challenge", "never worked around").await;
    assert_fails(&shinchaku, &running(&site, "/on", "location = '/wall'"), "challenge", "never worked around").await;
    assert!(site.requests("/answer").is_empty());

    let reloads = running(&site, "/reloads", "document.cookie = 'passed=1'; location.reload()");
    assert_fails(&shinchaku, &reloads, "challenge", "never worked around").await;
    assert_eq!(site.requests("/reloads").len(), 1);
}
