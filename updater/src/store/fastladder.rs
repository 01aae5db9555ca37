//! What Fastladder's crawler API has to remember: the sources that it made, and the digests of what it pushed.

use std::collections::{BTreeMap, HashMap};

use shinchaku_shared::ids::{Digest, SourceId};

use super::sql::{Row, Value, values};
use super::{Db, Result, Tx};

/// What a script has called a push source.
#[derive(Clone, Debug)]
pub(crate) struct Feedlink {
    pub feedlink: String,
    pub description: String,
}

impl Db {
    pub(crate) async fn source_at_feedlink(&mut self, feedlink: &str) -> Result<Option<SourceId>> {
        let sql = "SELECT source FROM feedlinks WHERE key = $1 AND feedlink = $2";
        Ok(self.number(sql, values![Digest::of(feedlink), feedlink]).await?.map(SourceId))
    }

    pub(crate) async fn feedlinks(&mut self) -> Result<HashMap<SourceId, Feedlink>> {
        let read = |row: &mut Row| Ok((row.take()?, Feedlink { feedlink: row.take()?, description: row.take()? }));
        Ok(self
            .all("SELECT source, feedlink, description FROM feedlinks", values![], read)
            .await?
            .into_iter()
            .collect())
    }

    /// Those of `digests` that are stored.
    pub(crate) async fn stored_digests(&mut self, digests: Vec<String>) -> Result<Vec<String>> {
        self.all("SELECT digest FROM digests WHERE digest = ANY($1)", vec![Value::list(digests)], Row::take).await
    }
}

impl Tx {
    pub(crate) async fn add_feedlink(&mut self, source: SourceId, link: Feedlink) -> Result<()> {
        let row = values![source, Digest::of(&link.feedlink), link.feedlink, link.description];
        self.insert("feedlinks", "source, key, feedlink, description", "", vec![row]).await
    }

    /// Keeps the latest digest for each item of a source.
    pub(crate) async fn put_digests(&mut self, source: SourceId, digests: BTreeMap<Digest, String>) -> Result<()> {
        let rows = digests.into_iter().map(|(item, digest)| values![source, item, digest]).collect();
        let conflict = super::sql::replacing("source, item", "digest");
        self.insert("digests", "source, item, digest", &conflict, rows).await
    }
}
