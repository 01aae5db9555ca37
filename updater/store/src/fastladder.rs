//! What Fastladder's crawler API has to remember: the sources that it made, and the digests of what it pushed.

use std::collections::{BTreeMap, HashMap};

use shinchaku_shared::ids::{Digest, SourceId};

use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

/// What a script has called a push source.
#[derive(Clone, Debug)]
pub struct Feedlink {
    pub feedlink: String,
    pub description: String,
}

pub async fn source_at_feedlink(db: &mut Db, feedlink: &str) -> Result<Option<SourceId>> {
    let sql = "SELECT source FROM feedlinks WHERE key = $1 AND feedlink = $2";
    Ok(db.number(sql, values![Digest::of(feedlink), feedlink]).await?.map(SourceId))
}

pub async fn feedlinks(db: &mut Db) -> Result<HashMap<SourceId, Feedlink>> {
    let read = |row: &mut Row| {
        Ok((row.get("source")?, Feedlink { feedlink: row.get("feedlink")?, description: row.get("description")? }))
    };
    Ok(db.all("SELECT source, feedlink, description FROM feedlinks", values![], read).await?.into_iter().collect())
}

/// Those of `digests` that are stored.
pub async fn stored_digests(db: &mut Db, digests: Vec<String>) -> Result<Vec<String>> {
    db.all("SELECT digest FROM digests WHERE digest = ANY($1)", vec![Value::list(digests)], |row| row.get("digest"))
        .await
}

pub async fn add_feedlink(tx: &mut Tx, source: SourceId, link: Feedlink) -> Result<()> {
    let row = values![source, Digest::of(&link.feedlink), link.feedlink, link.description];
    tx.insert("feedlinks", "source, key, feedlink, description", "", vec![row]).await
}

/// Keeps the latest digest for each item of a source.
pub async fn put_digests(tx: &mut Tx, source: SourceId, digests: BTreeMap<Digest, String>) -> Result<()> {
    let rows = digests.into_iter().map(|(item, digest)| values![source, item, digest]).collect();
    let conflict = crate::sql::replacing("source, item", "digest");
    tx.insert("digests", "source, item, digest", &conflict, rows).await
}
