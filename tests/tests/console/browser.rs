//! A day's work at the console, in a real browser.

use serde_json::{Value, json};
use shinchaku_shared::codec;
use shinchaku_shared::message::{Document, Parked};
use shinchaku_shared::queue::{Queue, QueueName};
use shinchaku_shared::time::Time;
use shinchaku_tests::{Page, Role, Shinchaku, Site, Way, eventually, in_time};

use crate::chromium::Chromium;
use crate::forms::newsroom;

/// Takes the parser's place for the next poll, and parks its document as a parser that failed on it would.
async fn park_next_document(shinchaku: &Shinchaku) {
    shinchaku.terminate(Role::Parser).await;
    let queue = Queue::connect(&shinchaku.slot().amqp_url, "test").unwrap();
    shinchaku.post("/api/v1/sources/1/poll", &json!({})).await;
    let mut inbox = queue.inbox::<Document>(1);
    let (document, ack) = in_time("the document is fetched", inbox.next()).await;
    let (queue_name, payload) = (QueueName::Documents.to_string(), codec::encode(&document).into());
    let parked =
        Parked { key: 1, queue: queue_name, cause: "out of memory".into(), attempts: 3, at: Time::now(), payload };
    queue.send(&parked).await.unwrap();
    ack.done().await;
    queue.close().await;
    shinchaku.up().await;
    eventually("it is parked", async || shinchaku.get("/api/v1/status").await["dead"] == 1).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs chromedriver, RabbitMQ, Redis and PostgreSQL"]
async fn a_person_adds_a_page_sees_news_arrive_opens_a_failure_and_replays_a_message() {
    let (site, shinchaku, chromium) = (Site::new(), Shinchaku::start(Way::Cluster).await, Chromium::start().await);
    chromium.window.goto(&shinchaku.url().unwrap()).await.unwrap();
    chromium.fill("token", &shinchaku.token()).await;
    chromium.click("Sign in").await;

    chromium.click("Add a source").await;
    chromium.fill("url", &site.put("/news/", newsroom("news", 5))).await;
    chromium.click("Look").await;
    chromium.fill("select", "main li:nth-child(-n + 3)").await;
    chromium.click("Preview again").await;
    chromium.find("//ol[@class = 'preview' and count(li) = 3]//a[. = 'Announcement number 5']").await;
    chromium.click("Watch this page").await;
    chromium.find("//*[@role = 'status' and contains(., 'is added')]").await;

    chromium.click("Today").await;
    chromium.find("//h1[contains(., '0 new') and contains(., 'nothing needs you')]").await;
    site.put("/news/", newsroom("news", 6));
    shinchaku.records(&["poll", "1"]).await;
    chromium.find("//li[1][@class = 'arrived']//a[. = 'Announcement number 6']").await;
    chromium.find("//h1[contains(., '1 new')]").await;

    site.put("/news/", Page::html("<h1>Closed for maintenance</h1>").status(500));
    shinchaku.records_with(1, &["poll", "1"]).await;
    chromium.window.refresh().await.unwrap();
    chromium.click("Open the log").await;
    chromium.find("//summary[contains(., 'failed')]").await.click().await.unwrap();
    let evidence = chromium.find("//details[@open]/dl").await.text().await.unwrap();
    assert!(evidence.contains("HTTP 500") && evidence.contains("Closed for maintenance"), "{evidence}");

    site.put("/news/", newsroom("news", 7));
    park_next_document(&shinchaku).await;
    chromium.click("Operations").await;
    chromium.click("Parked").await;
    chromium.click("Replay").await;
    chromium.find("//p[contains(., 'Nothing is parked')]").await;
    chromium.click("Today").await;
    chromium.find("//a[. = 'Announcement number 7']").await;

    assert_eq!(chromium.complaints().await, [] as [Value; 0]);
    chromium.window.execute("console.error('heard')", Vec::new()).await.unwrap();
    assert_eq!(chromium.complaints().await.len(), 1, "errors must show in the log");
}

/// A page with so many articles, and a list of products.
fn shop(articles: u32) -> Page {
    let product = |number| format!("<li><a href=/shop/{number}>A fine kettle, model {number}</a> ¥1,200</li>");
    let products: String = (1..=5).map(product).collect();
    let news = String::from_utf8(newsroom("news", articles).body().to_vec()).unwrap();
    Page::html(format!("{news}<section><h2>Our products</h2><ul class=shop>{products}</ul></section>"))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs chromedriver"]
async fn an_analyst_pastes_addresses_mends_a_doubt_names_a_topic_and_reads_the_report_in_japanese() {
    let (site, shinchaku, chromium) = (Site::new(), Shinchaku::start(Way::OneProcess).await, Chromium::start().await);
    let console = shinchaku.url().unwrap();
    chromium.window.goto(&format!("{console}/login?token={}", shinchaku.token())).await.unwrap();
    chromium.click("Add a source").await;
    let other = Site::on_host(2);
    let pasted = format!("{}\n{}", other.put("/news/", newsroom("news", 4)), other.url("/gone/"));
    chromium.find("//textarea").await.send_keys(&pasted).await.unwrap();
    chromium.click("Find their news").await;
    chromium.find("//tr[contains(., 'Announcement number 4')]").await;
    chromium.find("//tr[contains(., '/gone/') and contains(., '404')]").await;

    shinchaku.record(&["add", &site.put("/news/", shop(0)), "--kind", "page"]).await;
    site.put("/news/", shop(5));
    chromium.window.goto(&format!("{console}/sources/2/repair")).await.unwrap();
    chromium.find("//section[.//button[. = 'These are its news']]//a[contains(., 'A fine kettle')]").await;
    chromium.click("Look").await;
    chromium.find("//section[.//a[. = 'Announcement number 5']]//button[. = 'Apply']").await.click().await.unwrap();
    eventually("the doubt is over", async || shinchaku.get("/api/v1/sources/2").await["doubt"].is_null()).await;
    other.put("/news/", newsroom("news", 7));
    shinchaku.records(&["poll", "--all"]).await;

    chromium.click("Topics").await;
    chromium.fill("name", "Seventh").await;
    chromium.fill("query", "(number").await;
    chromium.find("//*[@id = 'preview' and contains(., 'never closed')]").await;
    chromium.fill("query", "\"number 7\"").await;
    chromium.find("//*[@id = 'preview']//a[. = 'Announcement number 7']").await;
    chromium.click("Save the topic").await;
    chromium.find("//tr[contains(., 'Seventh') and contains(., 'matched')]").await;

    chromium.devtools("Network.enable", json!({})).await;
    chromium.devtools("Network.setExtraHTTPHeaders", json!({"headers": {"Accept-Language": "ja"}})).await;
    chromium.click("Report").await;
    chromium.find("//article[@lang = 'ja' and h3 = 'Seventh']//a[. = 'Announcement number 7']").await;
    chromium.click("トピック").await;
    chromium.find("//h1[. = 'トピック']").await;
}
