//! The outbox: the messages that wait to be sent, the leases under which they are sent, and their recent history.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shinchaku_records::{Delivery, DeliveryState, Topic};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use crate::notifications::NotificationRow;
use crate::sql::{Db, Json, Result, Row, values};
use crate::transaction::Tx;

/// How many ended deliveries are kept for each notification.
const HISTORY: usize = 200;

/// A message in its recipient's format. Every attempt sends the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutboxMessage {
    /// The `webhook-id`.
    pub id: String,
    pub topic: Topic,
    pub source: Option<SourceId>,
    /// One line of plain text.
    pub subject: String,
    /// Where a click on it leads.
    pub link: Option<String>,
    pub body: String,
    /// For mail: the same as a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    /// The mail addresses that have had it, or have refused it for good, while others are still to be tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settled: Vec<String>,
}

/// A delivery that is pending.
#[derive(Clone, Debug)]
pub struct PendingDelivery {
    pub id: i64,
    pub notification: i64,
    pub delivery: Delivery,
    pub message: OutboxMessage,
}

fn read_delivery(row: &mut Row) -> Result<Delivery> {
    Ok(Delivery { created: row.get("created")?, next_attempt: row.get("due_at")?, ..row.json("record")? })
}

/// Newest first.
pub async fn before(db: &mut Db, id: i64, limit: usize) -> Result<Vec<Delivery>> {
    let sql = "SELECT created, due_at, record FROM deliveries WHERE id < $1 ORDER BY id DESC LIMIT $2";
    db.all(sql, values![id, limit], read_delivery).await
}

/// How many messages each notification is owed.
pub async fn pending_counts(db: &mut Db) -> Result<HashMap<i64, u64>> {
    let sql = "SELECT notification, count(*) AS pending FROM deliveries WHERE due_at IS NOT NULL GROUP BY notification";
    Ok(db.all(sql, values![], |row| Ok((row.get("notification")?, row.get("pending")?))).await?.into_iter().collect())
}

/// The notifications that are owed something, and when each can next be sent to.
pub async fn next_attempts(db: &mut Db) -> Result<Vec<(i64, Time)>> {
    let sql = "SELECT id, held_until, (SELECT min(due_at) FROM deliveries WHERE notification = notifications.id) AS due
               FROM notifications";
    let read = |row: &mut Row| {
        let (id, held_until, due) = (row.get("id")?, row.get::<Time>("held_until")?, row.get::<Option<Time>>("due")?);
        Ok(due.map(|due| (id, due.max(held_until))))
    };
    Ok(db.all(sql, values![], read).await?.into_iter().flatten().collect())
}

/// The messages that have been due for longest, of those that are due by `time`.
pub async fn next_due(db: &mut Db, notification: i64, time: Time, limit: usize) -> Result<Vec<PendingDelivery>> {
    select_pending(db, &format!("due_at <= $2 ORDER BY due_at, id LIMIT {limit}"), notification, time).await
}

/// The oldest of the messages that have been owed since `time` or longer.
pub async fn pending_since(db: &mut Db, notification: i64, time: Time) -> Result<Vec<PendingDelivery>> {
    select_pending(db, "due_at IS NOT NULL AND created <= $2 ORDER BY id LIMIT 200", notification, time).await
}

async fn select_pending(db: &mut Db, rest: &str, notification: i64, time: Time) -> Result<Vec<PendingDelivery>> {
    let sql = format!("SELECT id, created, due_at, record, message FROM deliveries WHERE notification = $1 AND {rest}");
    let read = |row: &mut Row| {
        Ok(PendingDelivery {
            id: row.get("id")?,
            notification,
            delivery: read_delivery(row)?,
            message: row.json("message")?,
        })
    };
    db.all(&sql, values![notification, time], read).await
}

/// Adds messages to the outbox, due at once.
pub async fn enqueue(tx: &mut Tx, notification: i64, messages: Vec<OutboxMessage>) -> Result<()> {
    let row = |message: OutboxMessage| {
        let id = tx.next_id();
        let delivery = Delivery {
            id: id.to_string(),
            notification: notification.to_string(),
            webhook_id: message.id.clone(),
            topic: message.topic,
            source: message.source,
            summary: message.subject.clone(),
            state: DeliveryState::Pending,
            created: tx.now,
            attempts: 0,
            last_attempt: None,
            next_attempt: None,
            last_error: None,
        };
        values![id, notification, tx.now, tx.now, Json(delivery), Json(message)]
    };
    let rows = messages.into_iter().map(row).collect();
    tx.insert("deliveries", "id, notification, created, due_at, record, message", "", rows).await
}

/// Stores what has come of a delivery. One without a next attempt has ended.
pub async fn update(tx: &mut Tx, pending: &PendingDelivery) -> Result<()> {
    let (next, record) = (pending.delivery.next_attempt, Json(pending.delivery.clone()));
    let clearing = if next.is_some() { "" } else { ", message = NULL" };
    let sql = format!("UPDATE deliveries SET due_at = $2, record = $3{clearing} WHERE id = $1");
    tx.run(&sql, values![pending.id, next, record]).await
}

/// Stores the message of a delivery that is still pending.
pub async fn update_message(tx: &mut Tx, pending: &PendingDelivery) -> Result<()> {
    let values = values![pending.id, Json(pending.message.clone())];
    tx.run("UPDATE deliveries SET message = $2 WHERE id = $1", values).await
}

pub async fn trim_history(tx: &mut Tx, notification: i64) -> Result<()> {
    let ended = "FROM deliveries WHERE notification = $1 AND due_at IS NULL";
    let sql = format!("DELETE {ended} AND id <= (SELECT id {ended} ORDER BY id DESC LIMIT 1 OFFSET {HISTORY})");
    tx.run(&sql, values![notification]).await
}

/// Makes all that a notification is owed due, in the order in which it arose.
pub async fn make_due(tx: &mut Tx, notification: i64) -> Result<()> {
    let sql = "UPDATE deliveries SET due_at = created WHERE notification = $1 AND due_at > created";
    tx.run(sql, values![notification]).await
}

/// Takes or extends the lease on a notification. `false` if another has it, or the notification is gone.
pub async fn hold(tx: &mut Tx, id: i64, holder: i64, until: Time) -> Result<bool> {
    let sql = "UPDATE notifications SET holder = $2, held_until = $3
               WHERE id = $1 AND (holder = $2 OR held_until <= $4) RETURNING id";
    let values = values![id, holder, until, tx.now];
    Ok(tx.number(sql, values).await?.is_some())
}

/// Ends a lease. Nothing is sent to the notification before `until`.
pub async fn release(tx: &mut Tx, id: i64, holder: i64, until: Time) -> Result<()> {
    let sql = "UPDATE notifications SET holder = NULL, held_until = $3 WHERE id = $1 AND holder = $2";
    tx.run(sql, values![id, holder, until]).await
}

pub async fn release_all(tx: &mut Tx, holder: i64) -> Result<()> {
    tx.run("UPDATE notifications SET holder = NULL, held_until = 0 WHERE holder = $1", values![holder]).await
}

/// Stores how the notification's last attempts went.
pub async fn note_attempt(tx: &mut Tx, row: &NotificationRow) -> Result<()> {
    let sql = "UPDATE notifications SET failures = $2, last_error = $3, failing_since = $4, gone = $5 WHERE id = $1";
    tx.run(sql, values![row.id, row.failures, row.last_error.clone(), row.failing_since, row.is_gone]).await
}

/// Ends a notification's back-off, and makes all that it is owed due.
pub async fn resume(tx: &mut Tx, id: i64) -> Result<()> {
    tx.run("UPDATE notifications SET held_until = 0 WHERE id = $1 AND holder IS NULL", values![id]).await?;
    make_due(tx, id).await
}
