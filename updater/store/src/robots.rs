//! Every distinct robots.txt that we have read.

use shinchaku_records::RobotsRecord;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::RobotsFile;

use crate::sql::{Db, Result, Row, values};
use crate::transaction::Tx;

fn read(row: &mut Row) -> Result<RobotsRecord> {
    Ok(RobotsRecord {
        origin: row.get("origin")?,
        first_seen: row.get("first_seen")?,
        last_seen: row.get("last_seen")?,
        text: row.get("text")?,
    })
}

pub async fn by_digest(db: &mut Db, digest: Digest) -> Result<Option<RobotsRecord>> {
    let sql = "SELECT origin, first_seen, last_seen, text FROM robots WHERE digest = $1";
    Ok(db.all(sql, values![digest], read).await?.pop())
}

/// Oldest first.
pub async fn by_origin(db: &mut Db, origin: &str, after: i64, limit: usize) -> Result<Vec<RobotsRecord>> {
    let sql = "SELECT origin, first_seen, last_seen, text FROM robots WHERE origin = $1 AND first_seen > $2
               ORDER BY first_seen LIMIT $3";
    db.all(sql, values![origin, after, limit], read).await
}

/// Each file may be given once. One without its text is on record already.
pub async fn put(tx: &mut Tx, files: Vec<RobotsFile>) -> Result<()> {
    let row =
        |file: RobotsFile| values![file.digest, file.origin, file.fetched, file.fetched, file.text.unwrap_or_default()];
    let conflict =
        "ON CONFLICT (digest) DO UPDATE SET last_seen = excluded.last_seen WHERE robots.last_seen < excluded.last_seen";
    tx.insert("robots", "digest, origin, first_seen, last_seen, text", conflict, files.into_iter().map(row).collect())
        .await
}
