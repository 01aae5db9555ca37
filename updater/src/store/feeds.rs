//! Output feeds: which entries are behind which key.

use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use super::sql::{Row, Value, values};
use super::{Db, Result, Tx};

const COLUMNS: &str = "id, key, created, source, tag, search";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selection {
    /// It stays when the source is removed, since `None` stands for all.
    pub source: Option<SourceId>,
    pub tag: Option<String>,
    pub search: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct FeedRow {
    pub id: i64,
    pub key: String,
    pub created: Time,
    pub selection: Selection,
}

impl Selection {
    fn values(&self) -> Vec<Value> {
        values![self.source, self.tag.clone(), self.search.clone()]
    }
}

impl Db {
    async fn feeds_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<FeedRow>> {
        let read = |row: &mut Row| {
            let (id, key, created) = (row.take()?, row.take()?, row.take()?);
            let selection = Selection { source: row.take()?, tag: row.take()?, search: row.take()? };
            Ok(FeedRow { id, key, created, selection })
        };
        self.all(&format!("SELECT {COLUMNS} FROM feeds WHERE {rest}"), values, read).await
    }

    pub(crate) async fn feeds_after(&mut self, id: i64, limit: usize) -> Result<Vec<FeedRow>> {
        self.feeds_where("id > $1 ORDER BY id LIMIT $2", values![id, limit]).await
    }

    pub(crate) async fn feed(&mut self, id: i64) -> Result<Option<FeedRow>> {
        Ok(self.feeds_where("id = $1", values![id]).await?.pop())
    }

    pub(crate) async fn feed_of(&mut self, selection: &Selection) -> Result<Option<FeedRow>> {
        let same = "source IS NOT DISTINCT FROM $1 AND tag IS NOT DISTINCT FROM $2 AND search IS NOT DISTINCT FROM $3";
        Ok(self.feeds_where(same, selection.values()).await?.pop())
    }

    pub(crate) async fn feed_behind(&mut self, key: &str) -> Result<Option<FeedRow>> {
        Ok(self.feeds_where("key = $1", values![key]).await?.pop())
    }
}

impl Tx {
    /// The feed of this selection. If there is none yet, it is made behind `key`.
    pub(crate) async fn put_feed(&mut self, selection: Selection, key: String) -> Result<FeedRow> {
        if let Some(feed) = self.feed_of(&selection).await? {
            return Ok(feed);
        }
        let (id, created) = (self.next_serial("feeds").await?, self.now);
        self.insert("feeds", COLUMNS, "", vec![[values![id, key.as_str(), created], selection.values()].concat()])
            .await?;
        Ok(FeedRow { id, key, created, selection })
    }

    pub(crate) async fn delete_feed(&mut self, id: i64) -> Result<()> {
        self.run("DELETE FROM feeds WHERE id = $1", values![id]).await
    }
}
