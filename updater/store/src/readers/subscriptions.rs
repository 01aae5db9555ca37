//! The sources that a reader sees, and what the reader has changed about each.

use shinchaku_shared::ids::SourceId;

use super::shares::IS_SHARED;
use crate::sql::{Db, Json, Result, Row, among, replacing, values};
use crate::transaction::Tx;

/// The default is what a reader has until it changes something.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preferences {
    pub unsubscribed: bool,
    pub title: Option<String>,
    pub folders: Option<Vec<String>>,
    pub rating: u32,
}

/// Of these sources, or of all, those that are shared with the reader, in the order of their ids.
pub async fn shared_with(
    db: &mut Db,
    reader: &str,
    sources: Option<&[SourceId]>,
) -> Result<Vec<(SourceId, Preferences)>> {
    let (condition, values) = among("s.id", sources, values![reader]);
    let sql = format!(
        "SELECT s.id, r.unsubscribed, r.title, r.folders, r.rating
         FROM sources s LEFT JOIN reader_sources r ON r.source = s.id AND r.reader = $1
         WHERE {condition} AND {IS_SHARED} ORDER BY s.id"
    );
    let read = |row: &mut Row| {
        let preferences = Preferences {
            unsubscribed: row.get::<Option<_>>("unsubscribed")?.unwrap_or_default(),
            title: row.get("title")?,
            folders: row.get::<Option<Json<_>>>("folders")?.map(|json| json.0),
            rating: row.get::<Option<_>>("rating")?.unwrap_or_default(),
        };
        Ok((row.get("id")?, preferences))
    };
    db.all(&sql, values, read).await
}

/// The next sources that are shared with the reader.
pub async fn ids_after(db: &mut Db, reader: &str, after: SourceId, limit: usize) -> Result<Vec<SourceId>> {
    let sql = format!("SELECT s.id FROM sources s WHERE s.id > $2 AND {IS_SHARED} ORDER BY s.id LIMIT $3");
    db.all(&sql, values![reader, after, limit], |row| row.get("id")).await
}

pub async fn put(tx: &mut Tx, reader: &str, changed: Vec<(SourceId, Preferences)>) -> Result<()> {
    let columns = "unsubscribed, title, folders, rating";
    let row = |(source, Preferences { unsubscribed, title, folders, rating })| {
        values![source, reader, unsubscribed, title, folders.map(Json), rating]
    };
    let (rows, conflict) = (changed.into_iter().map(row).collect(), replacing("source, reader", columns));
    tx.insert("reader_sources", &format!("source, reader, {columns}"), &conflict, rows).await
}
