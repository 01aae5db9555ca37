//! Incidents: the lasting record of when a source was not fully observed.

use shinchaku_rules::why::Incident;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, among, values};
use crate::transaction::Tx;

const COLUMNS: &str = "id, source, state, since, started, ended, reason, blame, message, needs_attention";
/// The `ended` of an incident that still lasts.
pub(crate) const LASTS: Time = Time(i64::MAX);

fn read(row: &mut Row) -> Result<Incident> {
    Ok(Incident {
        id: row.get("id")?,
        source: row.get("source")?,
        state: row.get("state")?,
        since: row.get("since")?,
        started: row.get("started")?,
        ended: Some(row.get("ended")?).filter(|ended| *ended != LASTS),
        reason: row.get("reason")?,
        blame: row.get("blame")?,
        message: row.get("message")?,
        needs_attention: row.get("needs_attention")?,
    })
}

/// The incidents, of these sources or of all, that had not ended by `time`; oldest first.
pub async fn since(db: &mut Db, sources: Option<&[SourceId]>, time: Time) -> Result<Vec<Incident>> {
    let (condition, values) = among("source", sources, values![time]);
    let sql = format!("SELECT {COLUMNS} FROM incidents WHERE {condition} AND ended >= $1");
    let mut incidents = db.all(&sql, values, read).await?;
    incidents.sort_unstable_by_key(|incident| incident.id);
    Ok(incidents)
}

/// What lasts, and the gaps since `time`, for the sources that a person has not paused.
pub async fn needing_attention(db: &mut Db, time: Time) -> Result<Vec<Incident>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM incidents WHERE ended >= $1 AND (ended = $2 OR state = 'gap') AND needs_attention = 1
         AND (reason = 'gone' OR (SELECT paused FROM sources WHERE sources.id = incidents.source) IS NULL)"
    );
    db.all(&sql, values![time, LASTS], read).await
}

pub async fn put(tx: &mut Tx, incidents: Vec<Incident>) -> Result<()> {
    let row = |Incident { id, source, state, since, started, ended, reason, blame, message, needs_attention }| {
        values![id, source, state, since, started, ended.unwrap_or(LASTS), reason, blame, message, needs_attention]
    };
    tx.upsert("incidents", COLUMNS, incidents.into_iter().map(row).collect()).await
}
