//! Output feeds: which entries are behind which key.

use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, Value, values};
use crate::transaction::Tx;

const COLUMNS: &str = "id, key, created, source, tag, search, query, topic";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// It stays when the source is removed, since `None` stands for all.
    pub source: Option<SourceId>,
    pub tag: Option<String>,
    pub search: Option<String>,
    pub query: Option<String>,
    pub topic: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FeedRow {
    pub id: i64,
    pub key: String,
    pub created: Time,
    pub selection: Selection,
}

impl Selection {
    fn values(&self) -> Vec<Value> {
        values![self.source, self.tag.clone(), self.search.clone(), self.query.clone(), self.topic.clone()]
    }
}

async fn select(db: &mut Db, rest: &str, values: Vec<Value>) -> Result<Vec<FeedRow>> {
    let read = |row: &mut Row| {
        let (id, key, created) = (row.get("id")?, row.get("key")?, row.get("created")?);
        let selection = Selection {
            source: row.get("source")?,
            tag: row.get("tag")?,
            search: row.get("search")?,
            query: row.get("query")?,
            topic: row.get("topic")?,
        };
        Ok(FeedRow { id, key, created, selection })
    };
    db.all(&format!("SELECT {COLUMNS} FROM feeds WHERE {rest}"), values, read).await
}

pub async fn after(db: &mut Db, id: i64, limit: usize) -> Result<Vec<FeedRow>> {
    select(db, "id > $1 ORDER BY id LIMIT $2", values![id, limit]).await
}

pub async fn get(db: &mut Db, id: i64) -> Result<Option<FeedRow>> {
    Ok(select(db, "id = $1", values![id]).await?.pop())
}

pub async fn by_selection(db: &mut Db, selection: &Selection) -> Result<Option<FeedRow>> {
    let same = "source IS NOT DISTINCT FROM $1 AND tag IS NOT DISTINCT FROM $2 AND search IS NOT DISTINCT FROM $3
                AND query IS NOT DISTINCT FROM $4 AND topic IS NOT DISTINCT FROM $5";
    Ok(select(db, same, selection.values()).await?.pop())
}

/// One of the feeds that follow a topic.
pub async fn of_topic(db: &mut Db, name: &str) -> Result<Option<FeedRow>> {
    Ok(select(db, "topic = $1 ORDER BY id LIMIT 1", values![name]).await?.pop())
}

pub async fn by_key(db: &mut Db, key: &str) -> Result<Option<FeedRow>> {
    Ok(select(db, "key = $1", values![key]).await?.pop())
}

/// The feed of this selection. If there is none yet, it is made behind `key`.
pub async fn put(tx: &mut Tx, selection: Selection, key: String) -> Result<FeedRow> {
    if let Some(feed) = by_selection(tx, &selection).await? {
        return Ok(feed);
    }
    let (id, created) = (tx.next_serial("feeds").await?, tx.now);
    tx.insert("feeds", COLUMNS, "", vec![[values![id, key.as_str(), created], selection.values()].concat()]).await?;
    Ok(FeedRow { id, key, created, selection })
}

pub async fn delete(tx: &mut Tx, id: i64) -> Result<()> {
    tx.run("DELETE FROM feeds WHERE id = $1", values![id]).await
}
