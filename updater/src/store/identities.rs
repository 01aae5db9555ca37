//! What matching needs to know of the entries that are stored.

use std::collections::{BTreeMap, HashMap};

use shinchaku_rules::identity::{Identity, Memory, Wanted};
use shinchaku_shared::codec;
use shinchaku_shared::ids::{Digest, SourceId};

use super::sql::{Row, Value, values};
use super::{Db, Result, StoreError, Tx};

/// An entry's first columns.
pub(super) const COLUMNS: &str =
    "cursor, source, id_key, content_key, fingerprint, title_key, updated, revision, pruned, wordings";

pub(super) fn write(source: SourceId, identity: &Identity) -> Vec<Value> {
    let Identity { cursor, id_key, content_key, fingerprint, title_key, updated, revision, pruned, .. } = *identity;
    let wordings: Vec<u8> = identity.wordings.iter().flat_map(|wording| wording.0.to_le_bytes()).collect();
    values![cursor, source, id_key, content_key, fingerprint, title_key, updated, revision, pruned, wordings]
}

fn read(row: &mut Row) -> Result<(SourceId, Identity)> {
    let (cursor, source) = (row.take()?, row.take()?);
    let identity = Identity {
        cursor,
        id_key: row.take()?,
        content_key: row.take()?,
        fingerprint: row.take()?,
        title_key: row.take()?,
        updated: row.take()?,
        revision: row.take()?,
        pruned: row.take()?,
        wordings: row.take::<Vec<u8>>()?.as_chunks().0.iter().map(|bytes| Digest(i64::from_le_bytes(*bytes))).collect(),
    };
    Ok((source, identity))
}

impl Db {
    /// For each source, the entries that are wanted of it, each once.
    pub(crate) async fn identities(
        &mut self,
        wanted: &[(SourceId, Wanted)],
    ) -> Result<HashMap<SourceId, Vec<Identity>>> {
        let pairs = |keys: fn(&Wanted) -> &[Digest]| -> Vec<(i64, i64)> {
            wanted.iter().flat_map(|(source, wanted)| keys(wanted).iter().map(|key| (source.0, key.0))).collect()
        };
        let (ids, contents) = (pairs(|wanted| &wanted.id_keys), pairs(|wanted| &wanted.content_keys));
        let mut rows = self.by_pairs("entries", COLUMNS, ("source", "id_key"), &ids).await?;
        rows.extend(self.by_pairs("entries", COLUMNS, ("source", "content_key"), &contents).await?);
        let cursors: Vec<_> = wanted.iter().flat_map(|(_, wanted)| &wanted.cursors).copied().collect();
        if !cursors.is_empty() {
            let sql = format!("SELECT {COLUMNS} FROM entries WHERE cursor = ANY($1)");
            rows.extend(self.rows(&sql, vec![Value::list(cursors)]).await?);
        }
        let mut distinct = BTreeMap::new();
        for mut row in rows {
            let (source, identity) = read(&mut row)?;
            distinct.insert(identity.cursor, (source, identity));
        }
        let mut found: HashMap<SourceId, Vec<Identity>> = HashMap::new();
        for (source, identity) in distinct.into_values() {
            found.entry(source).or_default().push(identity);
        }
        Ok(found)
    }

    pub(crate) async fn memories(&mut self, sources: Vec<SourceId>) -> Result<HashMap<SourceId, Memory>> {
        if sources.is_empty() {
            return Ok(HashMap::new());
        }
        let read = |row: &mut Row| {
            let (source, bytes) = (row.take()?, row.take::<Vec<u8>>()?);
            let damaged =
                |error| StoreError::Fault(format!("the record of source {source}'s last document is damaged: {error}"));
            Ok((source, codec::decode(&bytes).map_err(damaged)?))
        };
        let sql = "SELECT source, memory FROM memories WHERE source = ANY($1)";
        Ok(self.all(sql, vec![Value::list(sources)], read).await?.into_iter().collect())
    }
}

impl Tx {
    pub(crate) async fn put_memories(&mut self, memories: Vec<(SourceId, Memory)>) -> Result<()> {
        let rows = memories.iter().map(|(source, memory)| values![*source, codec::encode(memory)]).collect();
        self.upsert("memories", "source, memory", rows).await
    }
}
