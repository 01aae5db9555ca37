//! Going on from the release's databases, and from its queued and parked messages.

use std::collections::BTreeSet;

use lapin::BasicProperties;
use lapin::options::BasicPublishOptions;
use reqwest::Method;
use serde_json::Value;
use shinchaku_shared::codec::{Versioned, decode_message};
use shinchaku_shared::message::{Document, Heartbeat, Inquiry, Job, LeaseRequest, Parked, Receipts, Report};
use shinchaku_shared::queue::QueueName;
use shinchaku_tests::{Answer, Item, Page, Role, Services, Shinchaku, Site, Way, eventually};
use sqlx::Connection;

use crate::fixture;

/// What the commands printed in the release, by their arguments; a token; and the messages that were on the queues.
fn recorded(engine: &str) -> Value {
    serde_json::from_slice(&fixture(&format!("{engine}.json"))).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Whether `now` has every field of `released`, and if `same_values`, the same in each.
fn covers(now: &Value, released: &Value, same_values: bool) -> bool {
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => {
            released.iter().all(|(name, old)| now.get(name).is_some_and(|new| covers(new, old, same_values)))
        }
        (Value::Array(now), Value::Array(released)) => {
            (!same_values || now.len() == released.len())
                && now.iter().zip(released).all(|(new, old)| covers(new, old, same_values))
        }
        _ => !same_values || now == released,
    }
}

/// Serves the sites as they were when the fixture was written, or with one more item each.
///
/// The fourth item of a source that is named after a document or a report has left its feed again. It can only come
/// from that message.
fn publish(site: &Site, recorded: &Value, with_news: bool) {
    let numbers = |stored: usize| (0..stored).chain(with_news.then_some(4));
    site.put("/robots.txt", Page::text("User-agent: *\nDisallow: /private\n"));
    site.put("/hook", Page::empty(if with_news { 204 } else { 500 }));
    for source in list(&recorded["sources"]).iter().filter(|source| source["kind"] == "feed") {
        let name = source["name"].as_str().unwrap();
        if name != "missing" {
            let stored = if name.ends_with("-jobs") { 4 } else { 3 };
            site.put(&format!("/{name}"), Page::rss(&Item::several(name, numbers(stored))));
        }
    }
    let row = |n| {
        let day =
            if n == 4 { jiff::Timestamp::now().strftime("%F").to_string() } else { format!("2020-01-0{}", n + 1) };
        format!("<li>{day} <a href=\"/page-{n}\">Headline of page-{n}</a></li>")
    };
    // The release saw neither of these rows. One has no link, and the other has its address in a script.
    let unseen = "<li>2019-12-30 The office is closed</li>\
              <li onclick=\"location.href='/scripted'\">2019-12-31 A row that a script opens</li>";
    let rows: String = with_news.then(|| unseen.to_owned()).into_iter().chain(numbers(3).map(row)).collect();
    site.put("/page", Page::html(format!("<html><body><main><ul>{rows}</ul></main></body></html>")));
    let urls: Vec<Item> = numbers(3).map(|n| Item::at(&site.url(&format!("/sitemap-{n}")))).collect();
    site.put("/index.xml", Page::sitemap_index(&[Item::at(&site.put("/child.xml", Page::sitemap(&urls)))]));
}

/// The commands print what they printed in the release: the same for what is stored, and the same fields for the rest.
async fn assert_opens_whole(shinchaku: &Shinchaku, recorded: &Value) {
    let commands = recorded.as_object().unwrap().iter().filter(|(name, _)| !["token", "queued"].contains(&&***name));
    // The cluster has no fetcher yet, which the commands that take a URL need.
    let has_fetcher = recorded["queued"].is_null();
    for (command, released) in commands.filter(|(name, _)| has_fetcher || !name.contains("http:")) {
        let now = Value::from(shinchaku.records(&command.split(' ').collect::<Vec<_>>()).await);
        let is_stored = ["entries --filtered", "dead list", "token list"].contains(&command.as_str());
        assert!(!list(&now).is_empty() && covers(&now, released, is_stored), "{command}: {released}\nis now {now}");
    }
    for (now, released) in shinchaku.records(&["sources"]).await.iter().zip(list(&recorded["sources"])) {
        for field in ["id", "url", "kind", "name", "tags", "exclude", "headers", "select", "time_zone", "entries"] {
            assert_eq!(now[field], released[field], "{field} of {released}");
        }
    }
}

/// The last part of each entry's link, or else its title, in the order of the names.
fn names<'a>(entries: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let name = |entry: &Value| {
        let text = entry["link"].as_str().or(entry["title"].as_str()).unwrap();
        text.rsplit('/').next().unwrap().to_owned()
    };
    let mut names: Vec<String> = entries.into_iter().map(name).collect();
    names.sort();
    names
}

/// Replays what is parked, crawls on, and finds each item stored once and the news announced.
async fn assert_crawls_on(shinchaku: &Shinchaku, site: &Site, recorded: &Value) {
    let released = list(&recorded["entries --filtered"]);
    let mut expected: BTreeSet<String> = names(released).into_iter().collect();
    for source in list(&recorded["sources"]).iter().map(|source| source["name"].as_str().unwrap()) {
        expected.extend(source.contains('-').then(|| format!("{source}-3")));
        expected.extend((!["inbox", "missing"].contains(&source)).then(|| format!("{source}-4")));
    }
    let uncovered = ["The office is closed", "scripted"].map(String::from);
    expected.extend(uncovered.clone());
    let stored = async || names(&shinchaku.records(&["entries", "--filtered"]).await);
    shinchaku.records(&["dead", "replay", "--all"]).await;
    eventually("the messages have brought their items", async || {
        let stored = stored().await;
        expected.iter().filter(|name| name.ends_with("-3")).all(|name| stored.contains(name))
    })
    .await;
    publish(site, recorded, true);
    for _ in 0..2 {
        // The source `missing` fails, as it always has.
        shinchaku.records_with(1, &["poll", "--all"]).await;
        assert_eq!(stored().await, Vec::from_iter(expected.clone()));
    }
    let entries = shinchaku.records(&["entries", "--filtered"]).await;
    assert!(entries.iter().zip(released).all(|(now, old)| now["cursor"] == old["cursor"] && now["revision"] == 1));
    assert_eq!(shinchaku.records(&["dead", "list"]).await, [Value::Null; 0]);

    // The parked notification, the one that was pending, and the news; but nothing that was there from the start.
    shinchaku.records(&["notify", "test", "1"]).await;
    let is_news = |name: &&String| name.ends_with("-4") || ["parked-notification", "feed-2"].contains(&name.as_str());
    let announced = || {
        let accepted = site.requests("/hook").into_iter().filter(|request| request.status() == Some(204));
        names(&accepted.flat_map(|request| list(&request.json()["entries"]).to_vec()).collect::<Vec<_>>())
    };
    eventually("the news is announced", async || {
        expected.iter().filter(is_news).all(|name| announced().contains(name))
    })
    .await;
    assert!(announced().iter().all(|name| !name.ends_with("-0") && !name.ends_with("-1")), "{:?}", announced());

    assert!(announced().iter().all(|name| !uncovered.contains(name)), "{:?}", announced());

    let token = recorded["token"].as_str().unwrap();
    let read = Answer::to(shinchaku.anonymous(Method::GET, "/api/v1/entries").bearer_auth(token)).await;
    let path = format!("/feeds/{}.atom", recorded["feed list"][0]["key"].as_str().unwrap());
    let feed = Answer::to(shinchaku.anonymous(Method::GET, &path)).await;
    assert!(read.status == 200 && feed.text.contains("feed-4"), "{read:?} {feed:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_sqlite_file_of_the_release_opens_whole_and_is_crawled_on() {
    let (site, recorded) = (Site::at("127.77.0.1:17180").await, recorded("sqlite"));
    let shinchaku = Shinchaku::new(Way::OneProcess).await;
    shinchaku.file("database/shinchaku.db", fixture("sqlite.db.gz"));
    publish(&site, &recorded, false);
    assert_opens_whole(&shinchaku, &recorded).await;
    site.put("/hook", Page::empty(204));
    shinchaku.up().await;
    assert_crawls_on(&shinchaku, &site, &recorded).await;

    let url = format!("sqlite://{}", shinchaku.path("database/shinchaku.db").display());
    let mut database = sqlx::SqliteConnection::connect(&url).await.unwrap();
    let unfilled = sqlx::query_scalar::<_, i64>("SELECT count(*) FROM polls WHERE at IS NULL OR outcome IS NULL");
    assert_eq!(unfilled.fetch_one(&mut database).await.unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs RabbitMQ, Redis and PostgreSQL"]
async fn the_dump_and_the_queued_messages_of_the_release_open_whole_and_are_crawled_on() {
    let (site, recorded) = (Site::at("127.77.0.2:17180").await, recorded("postgres"));
    let shinchaku = Shinchaku::in_slot(Way::Cluster, Services::shared().slot().await);
    let mut database = sqlx::PgConnection::connect(&shinchaku.slot().postgres_url).await.unwrap();
    let dump = String::from_utf8(fixture("postgres.sql.gz")).unwrap();
    sqlx::raw_sql(sqlx::AssertSqlSafe(dump)).execute(&mut database).await.unwrap();
    publish(&site, &recorded, false);
    site.put("/hook", Page::empty(204));
    shinchaku.add(Role::Updater).await;
    assert_opens_whole(&shinchaku, &recorded).await;

    let channel = shinchaku.slot().channel().await;
    for message in list(&recorded["queued"]) {
        let mut properties = BasicProperties::default();
        if let Some(kind) = message["type"].as_str() {
            properties = properties.with_type(kind.into());
        }
        let (queue, options) = (message["queue"].as_str().unwrap().into(), BasicPublishOptions::default());
        channel.basic_publish("".into(), queue, options, &body(message), properties).await.unwrap();
    }
    shinchaku.up().await;
    let parked = list(&recorded["dead list"]).len() + 1;
    eventually("the dead queue is drained", async || shinchaku.records(&["dead", "list"]).await.len() == parked).await;
    assert_crawls_on(&shinchaku, &site, &recorded).await;
}

fn body(message: &Value) -> Vec<u8> {
    hex::decode(message["body"].as_str().unwrap()).unwrap()
}

#[test]
fn a_message_from_each_queue_of_the_release_is_read_and_written_as_the_release_wrote_it() {
    fn rewritten<M: Versioned>(bytes: &[u8]) -> Vec<u8> {
        shinchaku_shared::codec::encode(&decode_message::<M>(bytes).unwrap())
    }
    let mut queues = BTreeSet::new();
    for message in list(&recorded("postgres")["queued"]) {
        let queue: QueueName = message["queue"].as_str().unwrap().parse().unwrap();
        let rewrite = match queue {
            QueueName::Jobs => rewritten::<Job>,
            QueueName::Documents => rewritten::<Document>,
            QueueName::Reports => rewritten::<Report>,
            QueueName::Receipts => rewritten::<Receipts>,
            QueueName::Leases => rewritten::<LeaseRequest>,
            QueueName::Inquiries => rewritten::<Inquiry>,
            QueueName::Heartbeats => rewritten::<Heartbeat>,
            _ => rewritten::<Parked>,
        };
        assert_eq!(rewrite(&body(message)), body(message), "{queue}");
        queues.insert(queue);
    }
    assert_eq!(queues.len(), 8);
}
