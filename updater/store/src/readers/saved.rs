//! Stars and pins.

use shinchaku_shared::ids::{Cursor, SourceId};

use crate::entries;
use crate::sql::{Result, Value, values};
use crate::transaction::Tx;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Starred,
    Pinned,
}

impl List {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            List::Starred => "starred",
            List::Pinned => "pinned",
        }
    }
}

/// Puts entries on a list, or takes them off it.
pub async fn set(tx: &mut Tx, reader: &str, list: List, entries: &[(SourceId, Cursor)], saved: bool) -> Result<()> {
    if saved {
        let rows = entries.iter().map(|(source, cursor)| values![reader, list.as_str(), *cursor, *source]).collect();
        return tx.insert("saved_entries", "reader, list, cursor, source", "ON CONFLICT DO NOTHING", rows).await;
    }
    let cursors: Vec<Cursor> = entries.iter().map(|(_, cursor)| *cursor).collect();
    let sql = "DELETE FROM saved_entries WHERE reader = $1 AND list = $2 AND cursor = ANY($3)";
    tx.run(sql, vec![reader.into(), list.as_str().into(), Value::list(cursors.clone())]).await?;
    entries::prune_unsaved(tx, cursors).await
}
