//! Sources: what people have asked for.

use std::collections::HashMap;

use shinchaku_records::Options;
use shinchaku_shared::address;
use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;
use url::Url;

use super::sql::{Row, Value, compact, values};
use super::{Db, Result, Tx};

const COLUMNS: &str = "id, url, former_key, kind, name, added, paused, options";
/// Rows are deleted in steps, so that no statement runs for long.
const STEP: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SourceRow {
    pub id: SourceId,
    /// With its credentials. A push source has none.
    pub url: Option<Url>,
    pub former_key: Option<Digest>,
    pub kind: Kind,
    pub name: Option<String>,
    pub added: Time,
    pub paused: Option<Time>,
    /// With the values of its headers.
    pub options: Options,
}

impl SourceRow {
    pub(crate) fn shown_url(&self) -> Option<String> {
        self.url.as_ref().map(|url| address::redact(url.as_str()))
    }

    /// What to call it: its name, else its URL.
    pub(crate) fn label(&self) -> String {
        self.name.clone().or_else(|| self.shown_url()).unwrap_or_default()
    }

    /// Whether its requests carry credentials or headers of its own.
    pub(crate) fn has_secrets(&self) -> bool {
        !self.options.headers.is_empty()
            || self.url.as_ref().is_some_and(|url| *url != address::without_credentials(url))
    }

    fn read(row: &mut Row) -> Result<SourceRow> {
        Ok(SourceRow {
            id: row.take()?,
            url: row.take()?,
            former_key: row.take()?,
            kind: row.take()?,
            name: row.take()?,
            added: row.take()?,
            paused: row.take()?,
            options: row.json()?,
        })
    }
}

/// The digest by which a URL is looked up. Credentials play no part in it.
pub(crate) fn url_key(url: &Url) -> Digest {
    Digest::of_parts([url.scheme(), &url[url::Position::BeforeHost..]])
}

impl Db {
    async fn sources_where(&mut self, rest: &str, values: Vec<Value>) -> Result<Vec<SourceRow>> {
        self.all(&format!("SELECT {COLUMNS} FROM sources WHERE {rest}"), values, SourceRow::read).await
    }

    pub(crate) async fn sources(
        &mut self,
        ids: impl IntoIterator<Item = SourceId>,
    ) -> Result<HashMap<SourceId, SourceRow>> {
        let sources = self.sources_where("id = ANY($1)", vec![Value::list(ids)]).await?;
        Ok(sources.into_iter().map(|source| (source.id, source)).collect())
    }

    pub(crate) async fn source(&mut self, id: SourceId) -> Result<Option<SourceRow>> {
        Ok(self.sources([id]).await?.remove(&id))
    }

    /// The sources that have, or once had, a URL with one of these keys. Those that have it come first.
    pub(crate) async fn sources_at(&mut self, keys: &[Digest]) -> Result<Vec<SourceRow>> {
        let keys = || vec![Value::list(keys.iter().copied())];
        let mut sources = self.sources_where("url_key = ANY($1)", keys()).await?;
        sources.extend(self.sources_where("former_key IS NOT NULL AND former_key = ANY($1)", keys()).await?);
        Ok(sources)
    }

    pub(crate) async fn sources_named(&mut self, name: &str) -> Result<Vec<SourceRow>> {
        self.sources_where("name = $1 LIMIT 20", values![name]).await
    }

    pub(crate) async fn sources_after(
        &mut self,
        after: SourceId,
        tag: Option<&str>,
        limit: usize,
    ) -> Result<Vec<SourceRow>> {
        match tag {
            None => self.sources_where("id > $1 ORDER BY id LIMIT $2", values![after, limit]).await,
            Some(tag) => {
                let rest = "id IN (SELECT source FROM tags WHERE tag = $3 AND source > $1 ORDER BY source LIMIT $2) ORDER BY id";
                self.sources_where(rest, values![after, limit, tag]).await
            }
        }
    }

    /// As [`Db::sources_after`], for those with `part` in their name or URL.
    pub(crate) async fn sources_with(
        &mut self,
        part: &str,
        after: SourceId,
        tag: Option<&str>,
        limit: usize,
    ) -> Result<Vec<SourceRow>> {
        let pattern = format!("%{}%", part.replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let rest = "id > $1 AND (lower(name) LIKE lower($3) ESCAPE '!' OR lower(url) LIKE lower($3) ESCAPE '!')
             AND ($4 = '' OR EXISTS (SELECT 1 FROM tags WHERE tag = $4 AND source = sources.id)) ORDER BY id LIMIT $2";
        self.sources_where(rest, values![after, limit, pattern, tag.unwrap_or_default()]).await
    }

    pub(crate) async fn sources_added_by(&mut self, time: Time) -> Result<u64> {
        let count = self.number("SELECT count(*) FROM sources WHERE added <= $1", values![time]).await?;
        Ok(count.map_or(0, i64::unsigned_abs))
    }

    /// Two controls at most: one for every source, and another for that one.
    pub(crate) async fn controls(&mut self) -> Result<Vec<SourceRow>> {
        self.sources_where("control = 1 AND paused IS NULL ORDER BY id LIMIT 2", values![]).await
    }
}

impl Tx {
    /// Stores sources, new or changed. Tags are only added.
    pub(crate) async fn put_sources(&mut self, sources: &[SourceRow]) -> Result<()> {
        let plain = Options::default();
        let row = |source: &SourceRow| {
            let SourceRow { id, url, former_key, kind, name, added, paused, options } = source;
            let (key, json) =
                (url.as_ref().map(url_key), if *options == plain { "{}".into() } else { compact(options) });
            values![*id, url.clone(), *former_key, *kind, name.clone(), *added, *paused, json, key, options.control]
        };
        self.upsert("sources", &format!("{COLUMNS}, url_key, control"), sources.iter().map(row).collect()).await?;
        let tags =
            sources.iter().flat_map(|source| source.options.tags.iter().map(|tag| values![tag.as_str(), source.id]));
        self.insert("tags", "tag, source", "ON CONFLICT DO NOTHING", tags.collect()).await
    }

    pub(crate) async fn untag(&mut self, source: &SourceRow) -> Result<()> {
        let sql = "DELETE FROM tags WHERE tag = ANY($1) AND source = $2";
        self.run(sql, vec![Value::list(source.options.tags.clone()), source.id.into()]).await
    }

    /// Deletes a source, and all that is known of it.
    pub(crate) async fn delete_source(&mut self, source: &SourceRow) -> Result<()> {
        self.delete_tallies(source.id).await?;
        let entries = self.delete_in_steps("entries", "cursor", source.id).await?;
        self.delete_in_steps("polls", "id", source.id).await?;
        self.untag(source).await?;
        self.unsubscribe(source.id).await?;
        for sql in [
            "DELETE FROM jobs WHERE target = $1",
            "DELETE FROM jobs WHERE target IN (SELECT id FROM targets WHERE source = $1 AND url IS NOT NULL)",
            "DELETE FROM targets WHERE source = $1 AND url IS NOT NULL",
            "DELETE FROM targets WHERE id = $1",
            "DELETE FROM feedlinks WHERE source = $1",
            "DELETE FROM digests WHERE source = $1",
            "DELETE FROM tokens WHERE source = $1",
            "DELETE FROM memories WHERE source = $1",
            "DELETE FROM alarms WHERE source = $1",
            "DELETE FROM incidents WHERE source = $1",
            "DELETE FROM sources WHERE id = $1",
        ] {
            self.run(sql, values![source.id]).await?;
        }
        self.counters.sources = self.counters.sources.saturating_sub(1);
        self.counters.entries = self.counters.entries.saturating_sub(entries);
        Ok(())
    }

    async fn delete_in_steps(&mut self, table: &str, key: &str, source: SourceId) -> Result<u64> {
        let sql = format!(
            "DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE source = $1 LIMIT {STEP}) RETURNING {key}"
        );
        let mut total = 0;
        loop {
            let deleted = self.rows(&sql, values![source]).await?.len();
            total += deleted as u64;
            if deleted < STEP {
                return Ok(total);
            }
        }
    }
}
