//! WebSub subscriptions. One outlives its source until the hub has been told.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use url::Url;

use super::sql::{Row, Value, values};
use super::{Db, Result, Tx};

const COLUMNS: &str = "key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts";

/// The hub that a source names, and how we stand with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hub {
    pub url: Url,
    pub topic: Url,
    /// The end of the lease that the hub has confirmed.
    pub until: Option<Time>,
    /// Why the last request came to nothing.
    pub trouble: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Subscription {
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
            key: row.take()?,
            source: row.take()?,
            hub: row.take()?,
            topic: row.take()?,
            secret: row.take()?,
            allow_private: row.take()?,
            wanted: row.take()?,
            public_url: row.take()?,
            due_at: row.take()?,
            attempts: row.take()?,
        })
    }
}

impl Db {
    async fn subscriptions_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<Subscription>> {
        self.all(&format!("SELECT {COLUMNS} FROM subscriptions WHERE {rest}"), values, Subscription::read).await
    }

    pub(crate) async fn subscription(&mut self, key: &str) -> Result<Option<Subscription>> {
        Ok(self.subscriptions_where("key = $1", values![key]).await?.pop())
    }

    pub(crate) async fn due_subscriptions(&mut self, now: Time, limit: usize) -> Result<Vec<Subscription>> {
        self.subscriptions_where("due_at <= $1 ORDER BY due_at LIMIT $2", values![now, limit]).await
    }
}

impl Tx {
    pub(crate) async fn put_subscriptions(&mut self, subscriptions: Vec<Subscription>) -> Result<()> {
        let row = |subscription| {
            let Subscription { key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts } =
                subscription;
            values![key, source, hub, topic, secret, allow_private, wanted, public_url, due_at, attempts]
        };
        self.upsert("subscriptions", COLUMNS, subscriptions.into_iter().map(row).collect()).await
    }

    pub(crate) async fn delete_subscription(&mut self, key: &str) -> Result<()> {
        self.run("DELETE FROM subscriptions WHERE key = $1", values![key]).await
    }

    /// Gives up a source's subscription. A hub that has been asked for it is due to be told.
    pub(crate) async fn unsubscribe(&mut self, source: SourceId) -> Result<()> {
        let now = self.now;
        self.run("DELETE FROM subscriptions WHERE source = $1 AND public_url IS NULL", values![source]).await?;
        let sql = "UPDATE subscriptions SET wanted = 0, due_at = $2, attempts = 0 WHERE source = $1 AND wanted = 1";
        self.run(sql, values![source, now]).await
    }

    /// Makes the subscriptions due whose callbacks are at another address than `public_url`.
    pub(crate) async fn move_subscriptions(&mut self, public_url: &Url) -> Result<()> {
        let (now, sql) = (self.now, "UPDATE subscriptions SET due_at = $2 WHERE wanted = 1 AND public_url <> $1");
        self.run(sql, values![public_url.clone(), now]).await
    }
}
