//! Reading the whole of a list: odd rows, its pager, an empty one, and one in JSON.

use serde_json::json;
use shinchaku_tests::{Page, Shinchaku, Site, Way};

use crate::newsroom::{day, headline, page, row, rows, told};
use crate::steps::{add, has};

#[tokio::test]
async fn a_row_without_a_link_or_with_an_older_rows_link_is_news() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let source = add(&shinchaku, &site.put("/news/", page(&rows(&[5, 9, 14]))), &["--kind", "page"]).await;
    let unlinked = format!("<li><time>{}</time> The ferry does not sail today</li>", day(0));
    let more = format!("<ul class=news>{unlinked}{}", row(1).replace("/1.html", "/9.html"));
    site.put("/news/", page(&rows(&[5, 9, 14]).replace("<ul class=news>", &more)));
    has(&source.poll().await, json!({"new": 2, "updated": 0}));
    assert_eq!(told(&shinchaku).await, [headline(1), "The ferry does not sail today".into()]);
}

#[tokio::test]
async fn a_session_id_is_no_news_nor_a_parameter_once_it_is_ignored() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let publish = |tail: &str| site.put("/news/", page(&rows(&[5, 9, 14]).replace(".html", &format!(".html{tail}"))));
    let source = add(&shinchaku, &publish(";jsessionid=A1?visit=1"), &["--kind", "page"]).await;
    publish(";jsessionid=B2?visit=1");
    has(&source.poll().await, json!({"new": 0}));
    source.run("edit", &["--ignore-param", "visit"]).await;
    for visit in 2..4 {
        publish(&format!("?visit={visit}"));
        has(&source.poll().await, json!({"new": 0, "gap": null}));
    }
}

#[tokio::test]
async fn a_pager_fills_the_gap_of_a_page() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let source = add(&shinchaku, &site.put("/news/", page(&rows(&[6, 7, 8]))), &["--kind", "page"]).await;
    site.put("/news/", page(&format!("{}<a rel=next href='/news/page/2'>Older</a>", rows(&[1, 2, 3]))));
    site.put("/news/page/2", page(&rows(&[4, 5, 6])));
    has(&source.poll().await, json!({"new": 5, "gap": {"filled": true}}));
}

#[tokio::test]
async fn a_list_is_empty_if_it_says_so_or_may_be() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let says =
        add(&shinchaku, &site.put("/news/", page("<p>There is no news at this time.</p>")), &["--kind", "page"]).await;
    let silent = add(&shinchaku, &site.put("/press/", page("<ul></ul>")), &["--kind", "page"]).await;
    assert_eq!([says.state().await, silent.state().await], ["empty", "failed"]);
    silent.run("edit", &["--allow-empty"]).await;
    has(&silent.poll().await, json!({"outcome": "empty"}));
    site.put("/news/", page(&rows(&[1])));
    says.poll().await;
    assert_eq!(told(&shinchaku).await, [headline(1)]);
}

#[tokio::test]
async fn the_json_that_a_page_names_is_watched() {
    let (shinchaku, site) = (Shinchaku::start(Way::OneProcess).await, Site::new());
    let publish = |ages: &[i64]| {
        let item = |age: &i64| json!({"title": headline(*age), "date": day(*age), "url": format!("/news/{age}.html")});
        let items: Vec<_> = ages.iter().map(item).collect();
        site.put("/api/news.json", Page::new("application/json", json!({"items": items}).to_string()))
    };
    let url = publish(&[5, 9, 14]);
    let source = add(&shinchaku, &site.put("/news/", page("<ul data-src='/api/news.json'></ul>")), &[]).await;
    has(&source.added, json!({"kind": "json", "url": url, "select": "$.items", "site": site.url("/news/")}));
    publish(&[0, 5, 9]);
    has(&source.run("audit", &[]).await, json!({"verdict": "agrees", "new": 0}));
    assert_eq!(told(&shinchaku).await, [headline(0)]);
}
