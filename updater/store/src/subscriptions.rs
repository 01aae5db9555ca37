//! WebSub subscriptions. One outlives its source until the hub has been told.

use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use url::Url;

use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

const COLUMNS: &str = "key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts";

#[derive(Clone)]
pub struct Subscription {
    /// The unguessable end of the callback's URL.
    pub key: String,
    pub source: SourceId,
    pub hub: Url,
    pub topic: Url,
    pub secret: String,
    /// Whether the hub is on the private host that the source may reach.
    pub allow_private: bool,
    /// Whether we want to subscribe, rather than to unsubscribe.
    pub wanted: bool,
    /// The start of the callback's URL; `None` until the hub has been asked.
    pub public_url: Option<Url>,
    /// When the hub is next asked.
    pub due_at: Time,
    /// How often it has been asked since it last confirmed.
    pub attempts: u32,
}

impl Subscription {
    fn read(row: &mut Row) -> Result<Subscription> {
        Ok(Subscription {
            key: row.get("key")?,
            source: row.get("source")?,
            hub: row.get("hub")?,
            topic: row.get("topic")?,
            secret: row.get("secret")?,
            allow_private: row.get("allow_private")?,
            wanted: row.get("wanted")?,
            public_url: row.get("public_url")?,
            due_at: row.get("due_at")?,
            attempts: row.get("attempts")?,
        })
    }
}

async fn select(db: &mut Db, rest: &str, values: Vec<Value>) -> Result<Vec<Subscription>> {
    db.all(&format!("SELECT {COLUMNS} FROM subscriptions WHERE {rest}"), values, Subscription::read).await
}

pub async fn get(db: &mut Db, key: &str) -> Result<Option<Subscription>> {
    Ok(select(db, "key = $1", values![key]).await?.pop())
}

pub async fn due(db: &mut Db, now: Time, limit: usize) -> Result<Vec<Subscription>> {
    select(db, "due_at <= $1 ORDER BY due_at LIMIT $2", values![now, limit]).await
}

pub async fn put(tx: &mut Tx, subscriptions: Vec<Subscription>) -> Result<()> {
    let row = |subscription| {
        let Subscription { key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts } =
            subscription;
        values![key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts]
    };
    tx.upsert("subscriptions", COLUMNS, subscriptions.into_iter().map(row).collect()).await
}

pub async fn delete(tx: &mut Tx, key: &str) -> Result<()> {
    tx.run("DELETE FROM subscriptions WHERE key = $1", values![key]).await
}

/// Gives up a source's subscription. A hub that has been asked for it is due to be told.
pub async fn unsubscribe(tx: &mut Tx, source: SourceId) -> Result<()> {
    let now = tx.now;
    tx.run("DELETE FROM subscriptions WHERE source = $1 AND public_url IS NULL", values![source]).await?;
    let sql = "UPDATE subscriptions SET wanted = 0, due_at = $2, attempts = 0 WHERE source = $1 AND wanted = 1";
    tx.run(sql, values![source, now]).await
}

/// Makes the subscriptions due whose callbacks are at another address than `public_url`.
pub async fn move_callbacks(tx: &mut Tx, public_url: &Url) -> Result<()> {
    let (now, sql) = (tx.now, "UPDATE subscriptions SET due_at = $2 WHERE wanted = 1 AND public_url <> $1");
    tx.run(sql, values![public_url.clone(), now]).await
}
