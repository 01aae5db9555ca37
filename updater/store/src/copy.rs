//! Moving everything from SQLite to PostgreSQL.

use crate::database::Store;
use crate::sql::{Result, StoreError, values};

const ROWS: usize = 500;
/// The other tables hold what follows from these, or what workers write by themselves.
const MADE_BY_PEOPLE: [&str; 5] = ["sources", "notifications", "tokens", "feeds", "topics"];

/// Copies every table in one transaction, and returns how many rows each had.
pub async fn copy(from: &Store, to: &Store) -> Result<Vec<(String, u64)>> {
    // Holding the old database's lock keeps it still.
    let mut old = from.write().await?;
    if !old.is_sqlite() || to.read().await?.is_sqlite() {
        return Err(StoreError::Fault("a database can only be moved from SQLite to PostgreSQL".into()));
    }
    if old.counters.sources == 0 {
        return Err(StoreError::Fault("the old database holds no sources; is this its data folder?".into()));
    }
    let mut new = to.write().await?;
    for table in MADE_BY_PEOPLE {
        if new.number(&format!("SELECT id FROM {table} LIMIT 1"), values![]).await?.is_some() {
            return Err(StoreError::Fault(format!("the new database holds {table} already; give an empty one")));
        }
    }
    let tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
                  AND name NOT IN ('migrations', 'counters') ORDER BY name";
    let mut copied = Vec::new();
    for table in old.all(tables, values![], |row| row.get::<String>("name")).await? {
        let columns = "SELECT name FROM pragma_table_info($1) ORDER BY cid";
        let columns = old.all(columns, values![table.as_str()], |row| row.get::<String>("name")).await?.join(", ");
        let page =
            format!("SELECT rowid AS row_number, {columns} FROM {table} WHERE rowid >= $1 ORDER BY rowid LIMIT {ROWS}");
        new.run(&format!("DELETE FROM {table}"), values![]).await?;
        let (mut next, mut count) = (Some(i64::MIN), 0);
        while let Some(first) = next.take() {
            let mut rows = Vec::new();
            for mut row in old.rows(&page, values![first]).await? {
                next = row.get::<i64>("row_number")?.checked_add(1);
                rows.push(row.into_values().split_off(1));
            }
            count += rows.len() as u64;
            new.insert(&table, &columns, "", rows).await?;
        }
        copied.push((table, count));
    }
    new.counters = old.counters.clone();
    new.commit().await?;
    old.commit().await?;
    Ok(copied)
}
