//! Notifications: where news is sent, and which problems each has been told of.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shinchaku_records::{Channel, Event};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use url::Url;

use super::sql::{Json, Row, Value, values};
use super::{Db, Result, Tx};

const COLUMNS: &str = "id, recipient, digested, failures, last_error";

/// No `Debug`: it holds secrets.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipient {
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
    pub on: Vec<Event>,
}

#[derive(Clone)]
pub(crate) struct NotificationRow {
    pub id: i64,
    pub recipient: Recipient,
    pub digested: Option<Time>,
    pub failures: u32,
    pub last_error: Option<String>,
}

/// A problem that a notification is told of once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Alarm {
    pub source: SourceId,
    pub trouble: String,
    pub notification: i64,
}

fn read(row: &mut Row) -> Result<NotificationRow> {
    Ok(NotificationRow {
        id: row.take()?,
        recipient: row.json()?,
        digested: row.take()?,
        failures: row.take()?,
        last_error: row.take()?,
    })
}

impl Db {
    pub(crate) async fn notifications(&mut self) -> Result<Vec<NotificationRow>> {
        self.all(&format!("SELECT {COLUMNS} FROM notifications ORDER BY id"), values![], read).await
    }

    pub(crate) async fn notification(&mut self, id: i64) -> Result<Option<NotificationRow>> {
        Ok(self.all(&format!("SELECT {COLUMNS} FROM notifications WHERE id = $1"), values![id], read).await?.pop())
    }

    /// The sources that have any of these tags.
    pub(crate) async fn tagged(&mut self, tags: Vec<String>) -> Result<Vec<SourceId>> {
        self.all("SELECT DISTINCT source FROM tags WHERE tag = ANY($1)", vec![Value::list(tags)], Row::take).await
    }

    /// The alarms of these sources, and when each was told.
    pub(crate) async fn alarms(&mut self, sources: Vec<SourceId>) -> Result<HashMap<Alarm, Time>> {
        let sql = "SELECT source, trouble, notification, told FROM alarms WHERE source = ANY($1)";
        let read = |row: &mut Row| {
            Ok((Alarm { source: row.take()?, trouble: row.take()?, notification: row.take()? }, row.take()?))
        };
        Ok(self.all(sql, vec![Value::list(sources)], read).await?.into_iter().collect())
    }
}

impl Tx {
    /// The next short id for a row of `table`.
    pub(super) async fn next_serial(&mut self, table: &str) -> Result<i64> {
        let sql = "INSERT INTO serials VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET last = serials.last + 1
                   RETURNING last";
        Ok(self.number(sql, values![table]).await?.unwrap_or(1))
    }

    pub(crate) async fn add_notification(&mut self, recipient: Recipient) -> Result<NotificationRow> {
        let id = self.next_serial("notifications").await?;
        self.insert("notifications", "id, recipient", "", vec![values![id, Json(recipient.clone())]]).await?;
        Ok(NotificationRow { id, recipient, digested: None, failures: 0, last_error: None })
    }

    /// Deletes a notification, and what it is still owed.
    pub(crate) async fn delete_notification(&mut self, id: i64) -> Result<()> {
        self.run("DELETE FROM deliveries WHERE notification = $1", values![id]).await?;
        self.run("DELETE FROM alarms WHERE notification = $1", values![id]).await?;
        self.run("DELETE FROM notifications WHERE id = $1", values![id]).await
    }

    pub(crate) async fn set_digested(&mut self, id: i64, until: Time) -> Result<()> {
        self.run("UPDATE notifications SET digested = $2 WHERE id = $1", values![id, until]).await
    }

    pub(crate) async fn raise_alarm(&mut self, alarm: &Alarm) -> Result<()> {
        let row = values![alarm.source, alarm.trouble.as_str(), alarm.notification, self.now];
        let conflict = "ON CONFLICT (source, trouble, notification) DO UPDATE SET told = excluded.told";
        self.insert("alarms", "source, trouble, notification, told", conflict, vec![row]).await
    }

    pub(crate) async fn clear_alarm(&mut self, alarm: &Alarm) -> Result<()> {
        let sql = "DELETE FROM alarms WHERE source = $1 AND trouble = $2 AND notification = $3";
        self.run(sql, values![alarm.source, alarm.trouble.as_str(), alarm.notification]).await
    }
}
