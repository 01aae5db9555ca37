//! A guess is marked as one, and so is a sitemap that is not read whole.

use serde_json::json;
use shinchaku_tests::{Item, Page, Shinchaku, Site, Way};

use crate::newsroom::{page, rows};
use crate::steps::{add, has, mentions, refusal};

fn promotions() -> Page {
    let card =
        |number| format!("<div class=card><a href='/offer/{number}'>Come and see our summer offer {number}</a></div>");
    Page::html(format!("<html><body><main>{}</main></body></html>", (1..5).map(card).collect::<String>()))
}

#[tokio::test]
async fn a_weak_list_is_doubtful_until_it_is_trusted_or_selected() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    for (path, kind, cure) in [("/a/", "auto", &["--trust"][..]), ("/b/", "page", &["--select", "main > div"])] {
        let source = add(&shinchaku, &site.put(path, promotions()), &["--kind", kind]).await;
        has(&source.added, json!({"doubt": {"reason": "weak_evidence"}}));
        let why = source.run("why", &[]).await;
        has(&why, json!({"complete": false}));
        mentions(&why["sources"][0]["message"], "--trust");
        has(&source.run("edit", cure).await, json!({"doubt": null}));
        source.poll().await;
        assert_eq!(source.state().await, "quiet");
    }
    let trusted = add(&shinchaku, &site.put("/c/", promotions()), &["--kind", "page", "--trust"]).await;
    has(&trusted.added, json!({"doubt": null}));
}

#[tokio::test]
async fn later_evidence_ends_a_doubt() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let source =
        add(&shinchaku, &site.put("/news/", page(&rows(&[5, 9]).replace("time>", "template>"))), &["--kind", "page"])
            .await;
    assert_eq!(source.state().await, "doubtful");
    site.put("/news/", page(&rows(&[0, 5, 9])));
    has(&source.run("audit", &[]).await, json!({"verdict": "agrees"}));
    assert_eq!(source.state().await, "new");
}

#[tokio::test]
async fn repair_does_not_settle_on_a_doubtful_list() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let source = add(&shinchaku, &site.put("/news/", page(&rows(&[5, 9, 14]))), &["--kind", "page"]).await;
    site.put("/news/", promotions());
    has(&refusal(&shinchaku, &["repair", &source.id, "--yes"]).await, json!({"reason": "doubtful"}));
    has(&source.source().await, json!({"select": source.added["select"], "entries": 3}));
}

#[tokio::test]
async fn a_child_that_is_left_unread_makes_its_sitemap_doubtful_for_as_long_as_it_is_listed() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let own = Item::at(&site.put("/pages.xml", Page::sitemap(&[Item::at(&site.url("/about"))])));
    let index = Page::sitemap_index(&[own.clone(), Item::at("https://storage.example/news.xml")]).tagged();
    let source = add(&shinchaku, &site.put("/sitemap.xml", index), &[]).await;
    source.poll().await;
    has(&source.source().await, json!({"doubt": {"reason": "unread_sitemap"}}));
    site.put("/sitemap.xml", Page::sitemap_index(&[own]));
    source.poll().await;
    assert_eq!(source.state().await, "quiet");
}

#[tokio::test]
async fn every_sitemap_that_robots_txt_names_is_read_on_another_host_too_and_filtered_by_its_links() {
    let shinchaku = Shinchaku::new(Way::OneProcess).await.with("SHINCHAKU_ALLOW_PRIVATE", "127.0.0.0/8");
    let (site, storage) = (Site::new(), Site::on_host(2));
    let listing = |path: &str| Page::sitemap(&[Item::at(&site.url(path)), Item::at(&site.url("/contact"))]);
    let named = [site.put("/pages.xml", listing("/news/a")), storage.put("/news.xml", listing("/news/b"))];
    site.put("/robots.txt", Page::text(named.map(|url| format!("Sitemap: {url}\n")).concat()));
    let source =
        add(&shinchaku, &site.put("/", Page::html("<p>Welcome</p>")), &["--kind", "sitemap", "--include", "/news/"])
            .await;
    has(&source.added, json!({"doubt": null, "last_poll": {"new": 3, "matched": 2, "skipped": 0}}));
}
