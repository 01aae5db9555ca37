//! Credentials and headers go to the source's own origin only, and are shown nowhere.

use serde_json::json;
use shinchaku_tests::{Item, Page, Request, Shinchaku, Site, Way, both_ways};

use crate::steps::{Watched, add, has, news};

async fn add_with_secrets<'a>(shinchaku: &'a Shinchaku, site: &Site) -> Watched<'a> {
    let url = site.put("/feed", news(0..2)).replace("://", "://reader:s3cret-word@");
    add(shinchaku, &url, &["--header", "X-Key: s3cret-key"]).await
}

fn secrets(request: &Request) -> [bool; 2] {
    [request.header("authorization").is_some(), request.header("x-key") == Some("s3cret-key")]
}

fn naming(feed: &str) -> Page {
    Page::html(format!("<html><head><link rel=alternate type=application/rss+xml href='{feed}'></head></html>"))
}

async fn secrets_do_not_follow_a_redirect_and_are_never_shown(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let feed = add_with_secrets(&shinchaku, &site).await;
    site.put("/feed", Page::redirect(301, &other.put("/feed", news(0..2))));
    for _ in 0..4 {
        has(&feed.poll().await, json!({"outcome": "unchanged"}));
    }
    assert!(site.requests("/feed").iter().all(|request| secrets(request) == [true; 2]));
    assert!(other.log().iter().all(|request| secrets(request) == [false; 2]));

    site.put("/feed", Page::empty(401));
    let mut shown = feed.added.to_string();
    for command in [&["poll", "--all"][..], &["sources"], &["log"], &["why"], &["status"], &["export"], &["entries"]] {
        for style in [&[][..], &["--json"]] {
            shown += &format!("{:?}", shinchaku.run(&[command, style].concat()).await);
        }
    }
    shown += &shinchaku.logs();
    assert!(shown.contains("***@") && !shown.contains("s3cret"), "{shown}");
}

async fn a_repair_keeps_secrets_on_their_origin_and_takes_none_to_another(way: Way) {
    let (shinchaku, site, other) = (Shinchaku::start(way).await, Site::new(), Site::on_host(2));
    let feed = add_with_secrets(&shinchaku, &site).await;
    site.remove("/feed");
    site.put("/", naming(&site.put("/moved", news(0..2))));
    let repaired = feed.run("repair", &["--yes"]).await;
    has(&repaired, json!({"last_poll": {"outcome": "unchanged"}}));
    assert!(!repaired.to_string().contains("s3cret"));
    assert!(site.requests("/moved").iter().all(|request| secrets(request) == [true; 2]));

    site.remove("/moved");
    site.put("/", naming(&other.put("/feed", news(0..2))));
    has(&feed.run("repair", &["--yes"]).await, json!({"url": other.url("/feed"), "headers": []}));
    assert!(other.log().iter().all(|request| secrets(request) == [false; 2]));
}

both_ways!(
    secrets_do_not_follow_a_redirect_and_are_never_shown,
    a_repair_keeps_secrets_on_their_origin_and_takes_none_to_another
);

#[tokio::test]
async fn a_sources_proxy_is_used_and_its_password_is_neither_shown_nor_lost() {
    let (shinchaku, site, proxy) = (Shinchaku::start(Way::OneProcess).await, Site::new(), Site::new());
    proxy.put("/feed", Page::rss(&Item::several("news", 0..2)));
    let with = |login: &str| proxy.url("").replace("://", &format!("://{login}@"));
    let source = shinchaku.record(&["add", &site.url("/feed"), "--proxy", &with("me:secret")]).await;
    assert_eq!((&source["entries"], source["proxy"].as_str()), (&2.into(), Some(&*with("***"))));
    shinchaku.record(&["edit", "1", "--proxy", &with("***")]).await;
    shinchaku.record(&["poll", "1"]).await;
    assert_eq!(proxy.log().last().unwrap().header("proxy-authorization"), Some("Basic bWU6c2VjcmV0"));
    assert!(site.log().is_empty() && !shinchaku.run(&["export"]).await.stdout.contains("secret"));
}
