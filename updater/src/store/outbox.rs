//! The outbox: the messages that are owed, the leases under which they are sent, and their recent history.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shinchaku_records::{Delivery, DeliveryState, Topic};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use super::sql::{Json, Row, values};
use super::{Db, Result, Tx};

/// How many ended deliveries are kept for each notification.
const HISTORY: usize = 200;

/// A message in its recipient's format. Every attempt sends the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Letter {
    /// The `webhook-id`.
    pub id: String,
    pub topic: Topic,
    pub source: Option<SourceId>,
    /// One line of plain text.
    pub subject: String,
    /// Where a click on it leads.
    pub link: Option<String>,
    pub body: String,
}

/// A delivery that is pending.
#[derive(Clone, Debug)]
pub(crate) struct Owed {
    pub id: i64,
    pub notification: i64,
    pub delivery: Delivery,
    pub letter: Letter,
}

/// Reads `created, due_at, record`.
fn read_delivery(row: &mut Row) -> Result<Delivery> {
    Ok(Delivery { created: row.take()?, next_attempt: row.take()?, ..row.json()? })
}

impl Db {
    /// Newest first.
    pub(crate) async fn deliveries_before(&mut self, id: i64, limit: usize) -> Result<Vec<Delivery>> {
        let sql = "SELECT created, due_at, record FROM deliveries WHERE id < $1 ORDER BY id DESC LIMIT $2";
        self.all(sql, values![id, limit], read_delivery).await
    }

    /// How many messages each notification is owed.
    pub(crate) async fn owed_counts(&mut self) -> Result<HashMap<i64, u64>> {
        let sql = "SELECT notification, count(*) FROM deliveries WHERE due_at IS NOT NULL GROUP BY notification";
        Ok(self.all(sql, values![], |row| Ok((row.take()?, row.take()?))).await?.into_iter().collect())
    }

    /// The notifications that are owed something, and when each can next be sent to.
    pub(crate) async fn turns(&mut self) -> Result<Vec<(i64, Time)>> {
        let sql = "SELECT id, held_until, (SELECT min(due_at) FROM deliveries WHERE notification = notifications.id)
                   FROM notifications";
        let read = |row: &mut Row| {
            let (id, held_until, due) = (row.take()?, row.take::<Time>()?, row.take::<Option<Time>>()?);
            Ok(due.map(|due| (id, due.max(held_until))))
        };
        Ok(self.all(sql, values![], read).await?.into_iter().flatten().collect())
    }

    /// The messages that have been due for longest, of those that are due by `time`.
    pub(crate) async fn next_owed(&mut self, notification: i64, time: Time, limit: usize) -> Result<Vec<Owed>> {
        self.owed(&format!("due_at <= $2 ORDER BY due_at, id LIMIT {limit}"), notification, time).await
    }

    /// The oldest of the messages that have been owed since `time` or longer.
    pub(crate) async fn owed_since(&mut self, notification: i64, time: Time) -> Result<Vec<Owed>> {
        self.owed("due_at IS NOT NULL AND created <= $2 ORDER BY id LIMIT 200", notification, time).await
    }

    async fn owed(&mut self, rest: &str, notification: i64, time: Time) -> Result<Vec<Owed>> {
        let sql =
            format!("SELECT id, created, due_at, record, letter FROM deliveries WHERE notification = $1 AND {rest}");
        let read = |row: &mut Row| {
            Ok(Owed { id: row.take()?, notification, delivery: read_delivery(row)?, letter: row.json()? })
        };
        self.all(&sql, values![notification, time], read).await
    }
}

impl Tx {
    pub(crate) async fn owe(&mut self, notification: i64, letters: Vec<Letter>) -> Result<()> {
        let row = |letter: Letter| {
            let id = self.next_id();
            let delivery = Delivery {
                id: id.to_string(),
                notification: notification.to_string(),
                webhook_id: letter.id.clone(),
                topic: letter.topic,
                source: letter.source,
                summary: letter.subject.clone(),
                state: DeliveryState::Pending,
                created: self.now,
                attempts: 0,
                last_attempt: None,
                next_attempt: None,
                last_error: None,
            };
            values![id, notification, self.now, self.now, Json(delivery), Json(letter)]
        };
        let rows = letters.into_iter().map(row).collect();
        self.insert("deliveries", "id, notification, created, due_at, record, letter", "", rows).await
    }

    /// Stores what has come of a delivery. One without a next attempt has ended.
    pub(crate) async fn update_delivery(&mut self, owed: &Owed) -> Result<()> {
        let (next, record) = (owed.delivery.next_attempt, Json(owed.delivery.clone()));
        let letter = if next.is_some() { "" } else { ", letter = NULL" };
        let sql = format!("UPDATE deliveries SET due_at = $2, record = $3{letter} WHERE id = $1");
        self.run(&sql, values![owed.id, next, record]).await
    }

    pub(crate) async fn trim_deliveries(&mut self, notification: i64) -> Result<()> {
        let ended = "FROM deliveries WHERE notification = $1 AND due_at IS NULL";
        let sql = format!("DELETE {ended} AND id <= (SELECT id {ended} ORDER BY id DESC LIMIT 1 OFFSET {HISTORY})");
        self.run(&sql, values![notification]).await
    }

    /// Makes all that a notification is owed due, in the order in which it arose.
    pub(crate) async fn hasten_deliveries(&mut self, notification: i64) -> Result<()> {
        let sql = "UPDATE deliveries SET due_at = created WHERE notification = $1 AND due_at > created";
        self.run(sql, values![notification]).await
    }

    /// Takes or extends the lease on a notification. `false` if another has it, or the notification is gone.
    pub(crate) async fn hold_notification(&mut self, id: i64, holder: i64, until: Time) -> Result<bool> {
        let sql = "UPDATE notifications SET holder = $2, held_until = $3
                   WHERE id = $1 AND (holder = $2 OR held_until <= $4) RETURNING id";
        let values = values![id, holder, until, self.now];
        Ok(self.number(sql, values).await?.is_some())
    }

    /// Ends a lease. Nothing is sent to the notification before `until`.
    pub(crate) async fn release_notification(&mut self, id: i64, holder: i64, until: Time) -> Result<()> {
        let sql = "UPDATE notifications SET holder = NULL, held_until = $3 WHERE id = $1 AND holder = $2";
        self.run(sql, values![id, holder, until]).await
    }

    pub(crate) async fn release_notifications(&mut self, holder: i64) -> Result<()> {
        self.run("UPDATE notifications SET holder = NULL, held_until = 0 WHERE holder = $1", values![holder]).await
    }

    pub(crate) async fn note_attempt(&mut self, id: i64, failures: u32, error: Option<String>) -> Result<()> {
        let sql = "UPDATE notifications SET failures = $2, last_error = $3 WHERE id = $1";
        self.run(sql, values![id, failures, error]).await
    }
}
