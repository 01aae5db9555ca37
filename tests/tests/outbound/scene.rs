//! The steps that these tests share.

use serde_json::{Value, json};
use shinchaku_tests::{Page, Request, Shinchaku, Site, Way, eventually, eventually_some};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

/// A title that tries every way out of being text.
pub(crate) const HOSTILE: &str = "新着 @everyone <!channel> ]]></title> & \u{1}\u{ffff}\r\nBcc: thief@evil.example";

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// One field of each object in a list.
pub(crate) fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().expect("a list").iter().map(|object| text(&object[field])).collect()
}

/// A running installation with the push source `inbox`.
pub(crate) async fn with_inbox(way: Way) -> Shinchaku {
    let shinchaku = Shinchaku::start(way).await;
    add_inbox(&shinchaku, "inbox").await;
    shinchaku
}

pub(crate) async fn add_inbox(shinchaku: &Shinchaku, name: &str) {
    shinchaku.record(&["add", name, "--kind", "push"]).await;
}

/// Pushes an entry with each title.
pub(crate) async fn push(shinchaku: &Shinchaku, source: &str, titles: &[impl AsRef<str>]) {
    let entry = |title: &str| json!({"id": title, "title": title, "link": "https://news.example/?a=1&b=2"});
    let entries: Value = titles.iter().map(|title| entry(title.as_ref())).collect();
    shinchaku.record(&["push", source, &shinchaku.file("pushed.json", entries.to_string())]).await;
}

/// Adds a notification for a path that accepts everything.
pub(crate) async fn notify(shinchaku: &Shinchaku, receiver: &Site, path: &str, options: &[&str]) -> Value {
    let url = receiver.put(path, Page::empty(204));
    shinchaku.record(&[&["notify", "add", &url], options].concat()).await
}

/// Waits until a path has had so many requests.
pub(crate) async fn received(receiver: &Site, path: &str, count: usize) -> Vec<Request> {
    let enough = async || Some(receiver.requests(path)).filter(|requests| requests.len() >= count);
    eventually_some(&format!("{path} has had {count} requests"), enough).await
}

/// Waits until nothing is owed. What was stored before has then been told, if it ever will be.
pub(crate) async fn settle(shinchaku: &Shinchaku) {
    let is_empty = async || shinchaku.records(&["notify", "list"]).await.iter().all(|row| row["owed"] == 0);
    eventually("the outbox is empty", is_empty).await;
}

/// The bodies that a path has had, as a list.
pub(crate) fn bodies(receiver: &Site, path: &str) -> Value {
    receiver.requests(path).iter().map(Request::json).collect()
}

/// Moves a time in the database a day and an hour into the past.
pub(crate) async fn age(shinchaku: &Shinchaku, table: &str, column: &str) {
    let update = sqlx::raw_sql(AssertSqlSafe(format!("UPDATE {table} SET {column} = {column} - 90000000")));
    if shinchaku.way == Way::Cluster {
        update.execute(&mut PgConnection::connect(&shinchaku.slot().postgres_url).await.unwrap()).await.unwrap();
    } else {
        let url = format!("sqlite://{}", shinchaku.path("database/shinchaku.db").display());
        update.execute(&mut SqliteConnection::connect(&url).await.unwrap()).await.unwrap();
    }
}
