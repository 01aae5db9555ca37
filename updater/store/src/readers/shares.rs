//! Which readers see a source.

use shinchaku_shared::ids::SourceId;

use crate::sql::{Db, Result, values};
use crate::transaction::Tx;

/// The name that stands for all readers.
pub const EVERYONE: &str = "";

/// The condition that the reader `$1` sees the source `s`.
pub(super) const IS_SHARED: &str = "coalesce(
    (SELECT shared FROM shares WHERE source = s.id AND reader = $1),
    (SELECT shared FROM shares WHERE source = s.id AND reader = ''),
    CASE WHEN s.kind = 'push' THEN 0 ELSE 1 END) = 1";

/// The names for which something is set, each with whether the source is shared.
pub async fn of(db: &mut Db, source: SourceId) -> Result<Vec<(String, bool)>> {
    let sql = "SELECT reader, shared FROM shares WHERE source = $1 ORDER BY reader";
    db.all(sql, values![source], |row| Ok((row.get("reader")?, row.get("shared")?))).await
}

pub async fn put(tx: &mut Tx, sources: &[SourceId], reader: &str, shared: bool) -> Result<()> {
    let rows = sources.iter().map(|source| values![*source, reader, shared]).collect();
    let conflict = "ON CONFLICT (source, reader) DO UPDATE SET shared = excluded.shared";
    tx.insert("shares", "source, reader, shared", conflict, rows).await
}

pub async fn clear(tx: &mut Tx, source: SourceId) -> Result<()> {
    tx.run("DELETE FROM shares WHERE source = $1", values![source]).await
}
