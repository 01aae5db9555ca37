//! Every distinct robots.txt that we have read.

use shinchaku_records::RobotsRecord;
use shinchaku_shared::message::RobotsFile;

use super::sql::{Row, values};
use super::{Db, Result, Tx};

impl Db {
    /// Oldest first.
    pub(crate) async fn robots_files(&mut self, origin: &str, after: i64, limit: usize) -> Result<Vec<RobotsRecord>> {
        let sql = "SELECT origin, first_seen, last_seen, text FROM robots WHERE origin = $1 AND first_seen > $2
                   ORDER BY first_seen LIMIT $3";
        let read = |row: &mut Row| {
            Ok(RobotsRecord { origin: row.take()?, first_seen: row.take()?, last_seen: row.take()?, text: row.take()? })
        };
        self.all(sql, values![origin, after, limit], read).await
    }
}

impl Tx {
    /// Each file may be given once. One without its text is on record already.
    pub(crate) async fn put_robots_files(&mut self, files: Vec<RobotsFile>) -> Result<()> {
        let row = |file: RobotsFile| {
            values![file.digest, file.origin, file.fetched, file.fetched, file.text.unwrap_or_default()]
        };
        let conflict = "ON CONFLICT (digest) DO UPDATE SET last_seen = excluded.last_seen WHERE robots.last_seen < excluded.last_seen";
        self.insert(
            "robots",
            "digest, origin, first_seen, last_seen, text",
            conflict,
            files.into_iter().map(row).collect(),
        )
        .await
    }
}
