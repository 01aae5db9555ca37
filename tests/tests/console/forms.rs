//! The console's work, done without a script.

use reqwest::Method;
use serde_json::json;
use shinchaku_tests::{Answer, Item, Page, Shinchaku, Site, Way, eventually};

use crate::visitor::{Visitor, between};

/// A page with no feed, whose list has this class and this many articles.
pub(crate) fn newsroom(class: &str, articles: u32) -> Page {
    let row = |day| format!("<li><time>2026-08-{day:02}</time> <a href=/news/{day}>Announcement number {day}</a></li>");
    let rows: String = (1..=articles).rev().map(row).collect();
    Page::html(format!("<!doctype html><title>Newsroom</title><main><ul class={class}>{rows}</ul></main>"))
}

#[tokio::test]
async fn a_typed_loopback_page_is_added_and_after_a_redesign_repaired() {
    let (site, shinchaku) = (Site::new(), Shinchaku::new(Way::OneProcess).await.without("ALLOW_PRIVATE"));
    shinchaku.up().await;
    let (visitor, url) = (Visitor::sign_in(&shinchaku).await, site.put("/news/", newsroom("old", 5)));
    let fields = [("url", url.as_str()), ("found", &url), ("kind", "page"), ("select", "ul.old li"), ("tags", "a, b")];
    assert!(visitor.submit("/add", &fields).await.contains("Announcement number 5"));
    visitor.submit("/add/confirm", &fields).await;
    eventually("it is polled", async || shinchaku.get("/api/v1/sources/1").await["entries"] == 5).await;
    assert_eq!(shinchaku.get("/api/v1/sources/1").await["tags"], json!(["a", "b"]));

    site.put("/news/", newsroom("new", 6));
    shinchaku.records_with(1, &["poll", "1"]).await;
    let today = visitor.page("/").await;
    assert!(today.contains("1 needs you") && today.contains("action=\"/sources/1/repair\""), "{today}");
    assert!(visitor.submit("/sources/1/repair", &[]).await.contains("of its known entries"));
    assert_eq!(visitor.send("/sources/1/repair", &[("select", "ul[")]).await.status, 400);
    let adjusted = [("kind", "page"), ("select", "main li")];
    assert!(visitor.submit("/sources/1/repair", &adjusted).await.contains("Announcement number 6"));
    visitor.submit("/sources/1/apply", &adjusted).await;
    eventually("it has recovered", async || visitor.page("/").await.contains("nothing needs you")).await;
    assert_eq!(shinchaku.get("/api/v1/sources/1").await["entries"], 6);
}

#[tokio::test]
async fn settings_keep_their_secrets_and_a_refused_form_keeps_what_was_typed() {
    let (site, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let url = site.put("/feed", Page::rss(&Item::several("news", 0..3))).replace("://", "://me:hush@");
    let shown = shinchaku.record(&["add", &url, "--header", "X-Key: hush"]).await;
    let visitor = Visitor::sign_in(&shinchaku).await;
    assert!(!visitor.page("/sources/1/settings").await.contains("hush"));

    let url = shown["url"].as_str().unwrap();
    let form =
        |every| [("url", url), ("kind", "feed"), ("headers", "X-Key: ***"), ("tags", "a\r\nb"), ("every", every)];
    let refused = visitor.send("/sources/1/settings", &form("soon")).await;
    assert!(
        refused.status == 400 && refused.text.contains("is not a duration") && refused.text.contains("value=\"soon\"")
    );
    visitor.submit("/sources/1/settings", &form("2h")).await;
    let saved = shinchaku.get("/api/v1/sources/1").await;
    assert_eq!((&saved["every"], &saved["tags"]), (&json!("2h"), &json!(["a", "b"])));
    shinchaku.records(&["poll", "1"]).await;
    let request = site.requests("/feed").pop().unwrap();
    assert_eq!((request.header("x-key"), request.header("authorization")), (Some("hush"), Some("Basic bWU6aHVzaA==")));

    assert!(visitor.submit("/sources/1/pause", &[]).await.contains("paused since"));
    assert!(visitor.submit("/sources/1/remove", &[]).await.contains("Nothing is watched yet"));
}

#[tokio::test]
async fn a_list_is_uploaded_and_its_bad_lines_are_named() {
    let shinchaku = Shinchaku::start(Way::OneProcess).await;
    let visitor = Visitor::sign_in(&shinchaku).await;
    let opml = format!(
        "<opml><body><outline xmlUrl='{}'/><outline xmlUrl='ftp://127.0.0.1/'/></body></opml>",
        Site::new().url("/")
    );
    let part = |head: &str, text: &str| format!("--cut\r\nContent-Disposition: form-data; {head}\r\n\r\n{text}\r\n");
    let body =
        part("name=\"csrf\"", &visitor.csrf) + &part("name=\"file\"; filename=\"a.opml\"", &opml) + "--cut--\r\n";
    let upload = visitor.request(Method::POST, "/import").header("content-type", "multipart/form-data; boundary=cut");
    let html = Answer::to(upload.body(body)).await.text;
    assert!(html.contains("1 source added; 0 watched already; 1 rejected") && html.contains("ftp://"), "{html}");
}

#[tokio::test]
async fn tokens_and_feeds_work_until_they_are_revoked_and_deliveries_are_listed() {
    let (receiver, shinchaku) = (Site::new(), Shinchaku::start(Way::OneProcess).await);
    let visitor = Visitor::sign_in(&shinchaku).await;
    visitor.submit("/add/confirm", &[("kind", "push"), ("name", "inbox")]).await;
    let copied = |html: String| between(&html, "class=\"copy\">", "<")[0].to_owned();
    let token = copied(visitor.submit("/operations/tokens", &[("scope", "read")]).await);
    let feed = copied(visitor.submit("/sources/1/feed", &[]).await).replace(&shinchaku.url().unwrap(), "");
    let status = async |path: &str| Answer::to(shinchaku.anonymous(Method::GET, path).bearer_auth(&token)).await.status;
    assert_eq!([status("/api/v1/entries").await, status(&feed).await], [200, 200]);
    let list = visitor.page("/operations/tokens").await;
    assert!(!list.contains(&token));
    visitor
        .submit(&format!("/operations/tokens/{}", between(&list, "action=\"/operations/tokens/", "\"")[0]), &[])
        .await;
    visitor.submit("/sources/1/feed/revoke", &[]).await;
    assert_eq!([status("/api/v1/entries").await, status(&feed).await], [401, 404]);

    shinchaku.record(&["notify", "add", &receiver.put("/hook", Page::empty(204))]).await;
    shinchaku.post("/api/v1/sources/1/entries", &json!({ "id": "a", "title": "ale" })).await;
    eventually("it is delivered", async || visitor.page("/operations/deliveries").await.contains(">delivered<")).await;
}
