//! Work on all of a source's entries that has been begun, and how far it has come.

use shinchaku_shared::ids::{Cursor, SourceId};

use crate::sql::{Db, Result, Row, values};
use crate::transaction::Tx;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceTask {
    /// The source's filter has yet to be applied to its entries after this cursor.
    Refilter(Cursor),
    /// The source is gone, and its entries and records have yet to be deleted.
    Remove,
}

/// The sources that have a task.
pub async fn sources(db: &mut Db) -> Result<Vec<SourceId>> {
    db.all("SELECT source FROM source_tasks ORDER BY source", values![], |row| row.get("source")).await
}

pub async fn get(db: &mut Db, source: SourceId) -> Result<Option<SourceTask>> {
    let read = |row: &mut Row| row.get::<Option<Cursor>>("filtered_until");
    let found = db.all("SELECT filtered_until FROM source_tasks WHERE source = $1", values![source], read).await?.pop();
    Ok(found.map(|cursor| cursor.map_or(SourceTask::Remove, SourceTask::Refilter)))
}

/// Replaces the source's task, or with `None` ends it.
pub async fn set(tx: &mut Tx, source: SourceId, task: Option<SourceTask>) -> Result<()> {
    let filtered_until = match task {
        None => return tx.run("DELETE FROM source_tasks WHERE source = $1", values![source]).await,
        Some(SourceTask::Refilter(cursor)) => Some(cursor),
        Some(SourceTask::Remove) => None,
    };
    tx.upsert("source_tasks", "source, filtered_until", vec![values![source, filtered_until]]).await
}
