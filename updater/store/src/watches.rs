//! Sources as `why` judges them.

use shinchaku_rules::why::{Period, Watch};
use shinchaku_shared::address;
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, Value, among, values};

/// What `why` needs of these sources, or of all.
pub async fn get(db: &mut Db, sources: Option<&[SourceId]>) -> Result<Vec<Watch>> {
    let (condition, values) = among("s.id", sources, values![]);
    select(db, &condition, values).await
}

/// Those that may not have been fully observed in the period. All others were.
pub async fn in_doubt(db: &mut Db, period: Period) -> Result<Vec<Watch>> {
    let condition = "s.added <= $2 AND (s.paused IS NOT NULL OR t.next_poll < $2 OR t.interval_ms IS NULL
         OR s.id IN (SELECT source FROM incidents WHERE ended >= $1))";
    select(db, condition, values![period.from, period.to]).await
}

async fn select(db: &mut Db, condition: &str, values: Vec<Value>) -> Result<Vec<Watch>> {
    let sql = format!(
        "SELECT s.id, coalesce(s.name, s.url) AS name, s.kind, s.added, s.paused, t.next_poll, t.interval_ms
         FROM sources s JOIN targets t ON t.id = s.id WHERE {condition} ORDER BY s.id"
    );
    let read = |row: &mut Row| {
        let (kind, next_poll) = (row.get::<Kind>("kind")?, row.get::<Option<Time>>("next_poll")?);
        Ok(Watch {
            source: row.get("id")?,
            name: address::redact(&row.get::<String>("name")?),
            added: row.get("added")?,
            paused: row.get("paused")?,
            next_poll: (kind != Kind::Push).then(|| next_poll.unwrap_or(Time(i64::MAX))),
            interval: row.get("interval_ms")?,
        })
    };
    db.all(&sql, values, read).await
}
