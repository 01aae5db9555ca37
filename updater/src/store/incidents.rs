//! Incidents: the lasting record of when a source was not fully observed.

use shinchaku_rules::why::Incident;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use super::sql::{Row, values};
use super::targets::among;
use super::{Db, Result, Tx};

const COLUMNS: &str = "id, source, state, since, started, ended, reason, blame, message, needs_attention";
const LASTS: Time = Time(i64::MAX);

fn read(row: &mut Row) -> Result<Incident> {
    Ok(Incident {
        id: row.take()?,
        source: row.take()?,
        state: row.take()?,
        since: row.take()?,
        started: row.take()?,
        ended: Some(row.take()?).filter(|ended| *ended != LASTS),
        reason: row.take()?,
        blame: row.take()?,
        message: row.take()?,
        needs_attention: row.take()?,
    })
}

impl Db {
    /// The incidents, of these sources or of all, that had not ended by `time`; oldest first.
    pub(crate) async fn incidents_since(&mut self, sources: Option<&[SourceId]>, time: Time) -> Result<Vec<Incident>> {
        let (condition, values) = among("source", sources, values![time]);
        let sql = format!("SELECT {COLUMNS} FROM incidents WHERE {condition} AND ended >= $1");
        let mut incidents = self.all(&sql, values, read).await?;
        incidents.sort_unstable_by_key(|incident| incident.id);
        Ok(incidents)
    }

    /// What lasts, and the gaps since `time`, for the sources that a person has not paused.
    pub(crate) async fn incidents_needing_attention(&mut self, time: Time) -> Result<Vec<Incident>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM incidents WHERE ended >= $1 AND (ended = $2 OR state = 'gap') AND needs_attention = 1
             AND (reason = 'gone' OR (SELECT paused FROM sources WHERE sources.id = incidents.source) IS NULL)"
        );
        self.all(&sql, values![time, LASTS], read).await
    }
}

impl Tx {
    pub(crate) async fn put_incidents(&mut self, incidents: Vec<Incident>) -> Result<()> {
        let row = |Incident { id, source, state, since, started, ended, reason, blame, message, needs_attention }| {
            values![id, source, state, since, started, ended.unwrap_or(LASTS), reason, blame, message, needs_attention]
        };
        self.upsert("incidents", COLUMNS, incidents.into_iter().map(row).collect()).await
    }
}
