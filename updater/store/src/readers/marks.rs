//! What a reader has read: for each source a cursor up to which all is read, and a row for each exception.

use std::collections::{BTreeSet, HashMap};

use shinchaku_shared::ids::{Cursor, SourceId};

use super::shares::IS_SHARED;
use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

#[derive(Clone, Copy, Debug)]
pub struct EntryMarks {
    pub source: SourceId,
    pub read: bool,
    pub starred: bool,
    pub pinned: bool,
}

/// The marks of those among these entries that the reader may see.
pub async fn of(db: &mut Db, reader: &str, cursors: &[Cursor]) -> Result<HashMap<Cursor, EntryMarks>> {
    let saved = "SELECT count(*) FROM saved_entries WHERE reader = $1 AND cursor = e.cursor AND list =";
    // A saved entry that has outlived retention is in no list of unread ones, so it counts as read.
    let sql = format!(
        "SELECT e.cursor, e.source, ({saved} 'starred') AS starred, ({saved} 'pinned') AS pinned,
         coalesce((SELECT is_read FROM read_marks WHERE source = e.source AND reader = $1 AND cursor = e.cursor),
                  CASE WHEN e.cursor <= GREATEST(coalesce(r.read_until, 0), (SELECT pruned_cursor FROM counters))
                  THEN 1 ELSE 0 END) AS is_read
         FROM entries e CROSS JOIN sources s LEFT JOIN reader_sources r ON r.source = s.id AND r.reader = $1
         WHERE e.cursor = ANY($2) AND e.pruned = 0 AND s.id = e.source AND {IS_SHARED}"
    );
    let read = |row: &mut Row| {
        let (source, read) = (row.get("source")?, row.get("is_read")?);
        Ok((row.get("cursor")?, EntryMarks { source, read, starred: row.get("starred")?, pinned: row.get("pinned")? }))
    };
    let values = vec![reader.into(), Value::list(cursors.iter().copied())];
    Ok(db.all(&sql, values, read).await?.into_iter().collect())
}

pub async fn set_read(tx: &mut Tx, reader: &str, entries: &[(SourceId, Cursor)], read: bool) -> Result<()> {
    let rows = entries.iter().map(|(source, cursor)| values![*source, reader, *cursor, read]).collect();
    let conflict = "ON CONFLICT (source, reader, cursor) DO UPDATE SET is_read = excluded.is_read";
    tx.insert("read_marks", "source, reader, cursor, is_read", conflict, rows).await?;
    let sources: BTreeSet<SourceId> = entries.iter().map(|(source, _)| *source).collect();
    advance(tx, reader, sources.iter().copied(), Cursor(0)).await?;
    compact(tx, reader, sources).await
}

/// Marks all entries of these sources as read, up to and including `until`.
pub async fn read_all(tx: &mut Tx, reader: &str, sources: &[SourceId], until: Cursor) -> Result<()> {
    advance(tx, reader, sources.iter().copied(), until).await?;
    let sql = "DELETE FROM read_marks WHERE source = ANY($1) AND reader = $2 AND cursor <= $3";
    tx.run(sql, vec![Value::list(sources.iter().copied()), reader.into(), until.into()]).await
}

/// Raises `read_until` to `until`, and makes the row if there is none.
async fn advance(tx: &mut Tx, reader: &str, sources: impl Iterator<Item = SourceId>, until: Cursor) -> Result<()> {
    let conflict = "ON CONFLICT (source, reader) DO UPDATE
                    SET read_until = GREATEST(reader_sources.read_until, excluded.read_until)";
    let rows = sources.map(|source| values![source, reader, until]).collect();
    tx.insert("reader_sources", "source, reader, read_until", conflict, rows).await
}

/// Moves `read_until` over the marked entries that follow it, and deletes the marks that then say nothing new. Someone
/// who reads everything thus keeps no row for any entry.
async fn compact(tx: &mut Tx, reader: &str, sources: BTreeSet<SourceId>) -> Result<()> {
    let own = "source = reader_sources.source AND reader = $2";
    let first_unmarked = format!(
        "SELECT e.cursor FROM entries e WHERE e.source = reader_sources.source AND e.matched = 1
         AND e.cursor > GREATEST(reader_sources.read_until, $3)
         AND NOT EXISTS (SELECT 1 FROM read_marks WHERE {own} AND cursor = e.cursor) ORDER BY e.source, e.cursor LIMIT 1"
    );
    let sql = format!(
        "UPDATE reader_sources SET read_until = GREATEST(read_until, coalesce((
             SELECT max(cursor) FROM read_marks WHERE {own} AND is_read = 1 AND cursor < coalesce(({first_unmarked}), $4)
         ), 0)) WHERE source = ANY($1) AND reader = $2"
    );
    let keys = vec![Value::list(sources), reader.into()];
    let bounds = values![tx.counters.pruned_cursor, i64::MAX];
    tx.run(&sql, [keys.clone(), bounds].concat()).await?;
    let sql = "DELETE FROM read_marks WHERE source = ANY($1) AND reader = $2 AND is_read = CASE WHEN cursor <= (
                   SELECT read_until FROM reader_sources WHERE source = read_marks.source AND reader = $2
               ) THEN 1 ELSE 0 END";
    tx.run(sql, keys).await
}
