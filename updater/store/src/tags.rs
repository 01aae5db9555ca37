//! The tags that are in use.

use shinchaku_records::Tag;

use crate::sql::{Db, Result, values};

/// In the order of their names.
pub async fn after(db: &mut Db, after: &str, limit: usize) -> Result<Vec<Tag>> {
    let sql = "SELECT tag, count(*) AS sources FROM tags WHERE tag > $1 GROUP BY tag ORDER BY tag LIMIT $2";
    db.all(sql, values![after, limit], |row| Ok(Tag { name: row.get("tag")?, sources: row.get("sources")? })).await
}
