//! Notifications: where news is sent, and which problems each has been told of.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shinchaku_records::{Channel, Event, PushKeys, ReportSchedule};
use shinchaku_rules::model::SourceRow;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use url::Url;

use crate::sql::{Db, Json, Result, Row, Value, values};
use crate::transaction::Tx;

const COLUMNS: &str = "id, recipient, digested, reported_until, failures, last_error, failing_since, gone";

/// No `Debug`: it holds secrets.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub url: Url,
    pub format: Channel,
    pub secret: Option<String>,
    #[serde(default)]
    pub allow_private: bool,
    /// A source that is removed stays listed, since an empty list stands for all.
    #[serde(default)]
    pub sources: Vec<SourceId>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub once: bool,
    pub on: Vec<Event>,
    pub query: Option<String>,
    pub topic: Option<String>,
    pub report: Option<ReportSchedule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subscription: Option<PushSubscription>,
}

/// What it takes to send Web Push to a browser. No `Debug`: it holds secrets.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PushSubscription {
    pub keys: PushKeys,
    /// The key pair that the browser subscribed with, as PKCS #8. Its push service takes no other's signature.
    pub vapid_key: Vec<u8>,
}

#[derive(Clone)]
pub struct NotificationRow {
    pub id: i64,
    pub recipient: Recipient,
    pub digested: Option<Time>,
    /// Where the period of its next report begins.
    pub reported_until: Option<Time>,
    /// How many failed attempts in a row count against the recipient.
    pub failures: u32,
    pub last_error: Option<String>,
    pub failing_since: Option<Time>,
    /// Whether its last answer was 410 Gone.
    pub is_gone: bool,
}

/// A problem that a notification is told of once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alarm {
    pub source: SourceId,
    pub trouble: String,
    pub notification: i64,
}

fn read(row: &mut Row) -> Result<NotificationRow> {
    Ok(NotificationRow {
        id: row.get("id")?,
        recipient: row.json("recipient")?,
        digested: row.get("digested")?,
        reported_until: row.get("reported_until")?,
        failures: row.get("failures")?,
        last_error: row.get("last_error")?,
        failing_since: row.get("failing_since")?,
        is_gone: row.get("gone")?,
    })
}

impl Recipient {
    /// Whether it takes this event of this source.
    pub fn wants(&self, event: Event, source: &SourceRow) -> bool {
        self.on.contains(&event)
            && (self.sources.is_empty() || self.sources.contains(&source.id))
            && (self.tags.is_empty() || self.tags.iter().any(|tag| source.options.tags.contains(tag)))
    }
}

pub async fn all(db: &mut Db) -> Result<Vec<NotificationRow>> {
    db.all(&format!("SELECT {COLUMNS} FROM notifications ORDER BY id"), values![], read).await
}

pub async fn get(db: &mut Db, id: i64) -> Result<Option<NotificationRow>> {
    Ok(db.all(&format!("SELECT {COLUMNS} FROM notifications WHERE id = $1"), values![id], read).await?.pop())
}

/// The sources that have any of these tags.
pub async fn tagged(db: &mut Db, tags: Vec<String>) -> Result<Vec<SourceId>> {
    db.all("SELECT DISTINCT source FROM tags WHERE tag = ANY($1)", vec![Value::list(tags)], |row| row.get("source"))
        .await
}

/// The alarms of these sources, and when each was told.
pub async fn alarms(db: &mut Db, sources: Vec<SourceId>) -> Result<HashMap<Alarm, Time>> {
    let sql = "SELECT source, trouble, notification, told FROM alarms WHERE source = ANY($1)";
    let read = |row: &mut Row| {
        Ok((
            Alarm { source: row.get("source")?, trouble: row.get("trouble")?, notification: row.get("notification")? },
            row.get("told")?,
        ))
    };
    Ok(db.all(sql, vec![Value::list(sources)], read).await?.into_iter().collect())
}

pub async fn add(tx: &mut Tx, recipient: Recipient) -> Result<NotificationRow> {
    let id = tx.next_serial("notifications").await?;
    tx.insert("notifications", "id, recipient", "", vec![values![id, Json(recipient.clone())]]).await?;
    Ok(NotificationRow {
        id,
        recipient,
        digested: None,
        reported_until: None,
        failures: 0,
        last_error: None,
        failing_since: None,
        is_gone: false,
    })
}

/// Deletes a notification, and what it is still owed.
pub async fn delete(tx: &mut Tx, id: i64) -> Result<()> {
    tx.run("DELETE FROM deliveries WHERE notification = $1", values![id]).await?;
    tx.run("DELETE FROM alarms WHERE notification = $1", values![id]).await?;
    tx.run("DELETE FROM notifications WHERE id = $1", values![id]).await
}

pub async fn set_digested(tx: &mut Tx, id: i64, until: Time) -> Result<()> {
    tx.run("UPDATE notifications SET digested = $2 WHERE id = $1", values![id, until]).await
}

pub async fn set_reported(tx: &mut Tx, id: i64, until: Time) -> Result<()> {
    tx.run("UPDATE notifications SET reported_until = $2 WHERE id = $1", values![id, until]).await
}

pub async fn raise_alarm(tx: &mut Tx, alarm: &Alarm) -> Result<()> {
    let row = values![alarm.source, alarm.trouble.as_str(), alarm.notification, tx.now];
    let conflict = "ON CONFLICT (source, trouble, notification) DO UPDATE SET told = excluded.told";
    tx.insert("alarms", "source, trouble, notification, told", conflict, vec![row]).await
}

pub async fn clear_alarm(tx: &mut Tx, alarm: &Alarm) -> Result<()> {
    let sql = "DELETE FROM alarms WHERE source = $1 AND trouble = $2 AND notification = $3";
    tx.run(sql, values![alarm.source, alarm.trouble.as_str(), alarm.notification]).await
}
