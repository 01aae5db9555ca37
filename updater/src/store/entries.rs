//! Entries.

use serde::{Deserialize, Serialize};
use shinchaku_records::Entry;
use shinchaku_rules::identity::{Change, Identity};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::message::{Enclosure, Item};
use shinchaku_shared::time::Time;

use super::sql::{Json, Row, Value, replacing, values};
use super::tallies::Recount;
use super::{Db, Result, Tx, first_id_at, identities};

const SHOWN: &str = "cursor, source, details, id, link, title, summary, content, published, updated, first_seen, revision, initial, matched";
/// What an edit rewrites, besides the identity.
const WORDING: &str = "matched, published, id, link, title, details, summary, content";
/// The entries of a tag with up to this many sources are found source by source.
const FEW_SOURCES: usize = 300;
/// For a larger tag, the next entries are tried first: this many for each that is wanted.
const NEARBY: usize = 100;

/// An item on its way into the table, as a new entry or over an old one.
#[derive(Debug)]
pub(crate) struct EntryWrite<'a> {
    pub source: SourceId,
    pub item: &'a Item,
    pub identity: Identity,
    pub change: Change,
    pub matched: bool,
    /// For a new entry.
    pub initial: bool,
    /// Once set, it stays.
    pub private: bool,
}

/// Which entries are wanted, in the order of their cursors.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntryScan {
    pub after: Cursor,
    pub backwards: bool,
    pub source: Option<SourceId>,
    pub tag: Option<String>,
    pub since: Option<Time>,
    pub with_filtered: bool,
    pub without_private: bool,
}

impl EntryScan {
    /// How to say "beyond", "up to" and the order, in its direction.
    fn words(&self) -> (&'static str, &'static str, &'static str) {
        if self.backwards { ("<", ">=", "DESC") } else { (">", "<=", "ASC") }
    }

    /// All of its conditions but the source and the tag, and its order.
    fn rest(&self) -> String {
        format!("{} ORDER BY cursor {}", self.conditions(), self.words().2)
    }

    /// As that, for one source. Given an equality, PostgreSQL may walk the entries of all sources in the hope of
    /// meeting this one's soon. Given a range, only the index by source has the order.
    fn within(&self, source: &str, db: &Db) -> String {
        if db.is_sqlite() {
            return format!("source = {source} AND {}", self.rest());
        }
        let (conditions, direction) = (self.conditions(), self.words().2);
        format!("source BETWEEN {source} AND {source} AND {conditions} ORDER BY source {direction}, cursor {direction}")
    }

    fn conditions(&self) -> String {
        let (beyond, up_to, _) = self.words();
        let matched = if self.with_filtered { "" } else { "AND matched = 1" };
        let public = if self.without_private { "AND private = 0" } else { "" };
        format!(
            "cursor {beyond} $2 AND cursor {up_to} $3 AND pruned = 0 {matched} {public}
             AND coalesce(published, updated, first_seen) >= $4"
        )
    }

    /// `$1` to `$5`, for a scan that goes no further than `end`.
    fn values(&self, key: Value, end: Option<Cursor>, limit: usize) -> Vec<Value> {
        let end = end.unwrap_or(Cursor(if self.backwards { 0 } else { i64::MAX }));
        vec![key, self.after.into(), end.into(), self.since.unwrap_or(Time(i64::MIN)).into(), limit.into()]
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Details {
    authors: Vec<String>,
    categories: Vec<String>,
    enclosures: Vec<Enclosure>,
}

fn read(row: &mut Row) -> Result<Entry> {
    let (cursor, source) = (row.take()?, row.take()?);
    let Details { authors, categories, enclosures } =
        row.take::<Option<Json<_>>>()?.map_or_else(Details::default, |json| json.0);
    Ok(Entry {
        cursor,
        source,
        authors,
        categories,
        enclosures,
        id: row.take()?,
        link: row.take()?,
        title: row.take()?,
        summary: row.take()?,
        content: row.take()?,
        published: row.take()?,
        updated: row.take()?,
        first_seen: row.take()?,
        revision: row.take()?,
        initial: row.take()?,
        matched: row.take()?,
    })
}

impl Db {
    /// In the order of their cursors. Those that retention has deleted are left out.
    pub(crate) async fn entries(&mut self, cursors: Vec<Cursor>) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {SHOWN} FROM entries WHERE cursor = ANY($1) AND pruned = 0 ORDER BY cursor");
        self.all(&sql, vec![Value::list(cursors)], read).await
    }

    pub(crate) async fn scan_entries(&mut self, scan: &EntryScan, limit: usize) -> Result<Vec<Entry>> {
        let (rest, key) = match (scan.source, scan.tag.as_deref()) {
            (Some(source), _) => (scan.within("$1", self), source.into()),
            (None, None) => (format!("$1 = 0 AND {}", scan.rest()), 0_i64.into()),
            (None, Some(tag)) => return self.scan_tagged(scan, tag, limit).await,
        };
        let sql = format!("SELECT {SHOWN} FROM entries WHERE {rest} LIMIT $5");
        self.all(&sql, scan.values(key, None, limit), read).await
    }

    async fn scan_tagged(&mut self, scan: &EntryScan, tag: &str, limit: usize) -> Result<Vec<Entry>> {
        let (rest, (beyond, _, direction)) = (scan.rest(), scan.words());
        let tagged = "SELECT source FROM tags WHERE tag = $1";
        if self.number(&format!("{tagged} LIMIT 1 OFFSET $2"), values![tag, FEW_SOURCES]).await?.is_some() {
            let sql = format!(
                "SELECT cursor FROM entries WHERE cursor {beyond} $1 ORDER BY cursor {direction} LIMIT 1 OFFSET $2"
            );
            let end = self.number(&sql, values![scan.after, limit.saturating_mul(NEARBY)]).await?.map(Cursor);
            let sql = format!(
                "SELECT {SHOWN} FROM entries WHERE EXISTS ({tagged} AND source = entries.source + 0) AND {rest} LIMIT $5"
            );
            let nearby = self.all(&sql, scan.values(tag.into(), end, limit), read).await?;
            if nearby.len() == limit || end.is_none() {
                return Ok(nearby);
            }
        }
        let (of_tagged, of_wanted) = (scan.within("tags.source", self), scan.within("wanted.value", self));
        // The page is filled by the sources whose next entries come first, and ends at the last of those entries.
        let sql = format!(
            "SELECT source, head FROM (
                 SELECT source, (SELECT cursor FROM entries WHERE {of_tagged} LIMIT 1) AS head
                 FROM tags WHERE tag = $1
             ) heads ORDER BY head {direction} NULLS LAST LIMIT $5"
        );
        let head = |row: &mut Row| Ok((row.take::<SourceId>()?, row.take::<Option<Cursor>>()?));
        let heads = self.all(&sql, scan.values(tag.into(), None, limit), head).await?;
        let end = heads.last().filter(|_| heads.len() == limit).and_then(|(_, head)| *head);
        let values = scan.values(Value::list(heads.into_iter().map(|(source, _)| source)), end, limit);
        let mut rows = self.for_each("entries", "cursor", &format!("{of_wanted} LIMIT $5"), values).await?;
        let mut cursors = rows.iter_mut().map(Row::take).collect::<Result<Vec<Cursor>>>()?;
        cursors.sort_unstable_by_key(|cursor| if scan.backwards { -cursor.0 } else { cursor.0 });
        cursors.truncate(limit);
        let mut entries = self.entries(cursors).await?;
        if scan.backwards {
            entries.reverse();
        }
        Ok(entries)
    }
}

impl Tx {
    pub(crate) async fn put_entries(&mut self, writes: &[EntryWrite<'_>]) -> Result<()> {
        let columns = format!("{}, {WORDING}, first_seen, initial, private", identities::COLUMNS);
        let (new, changed): (Vec<_>, Vec<_>) = writes.iter().partition(|write| write.change == Change::New);
        self.counters.entries += new.len() as u64;
        for matched in [false, true] {
            let alike = changed.iter().filter(|write| write.matched == matched);
            self.set_matched(alike.map(|write| write.identity.cursor).collect(), matched).await?;
        }
        let mut recount = Recount::default();
        new.iter().for_each(|write| recount.add(write.source, write.identity.cursor, 1, write.matched.into()));
        self.recount(recount).await?;
        let rewritten = format!("{}, {WORDING}", identities::COLUMNS.trim_start_matches("cursor, source,"));
        let conflict = replacing("cursor", &rewritten) + ", private = GREATEST(entries.private, excluded.private)";
        for (writes, conflict) in [(changed, conflict.as_str()), (new, "")] {
            for chunk in writes.chunks(1024) {
                let rows = chunk.iter().map(|write| row(write, self.now)).collect();
                self.insert("entries", &columns, conflict, rows).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn set_matched(&mut self, cursors: Vec<Cursor>, matched: bool) -> Result<()> {
        if cursors.is_empty() {
            return Ok(());
        }
        let sql = "UPDATE entries SET matched = $2 WHERE cursor = ANY($1) AND matched <> $2 RETURNING source, cursor";
        let mut recount = Recount::default();
        for mut row in self.rows(sql, vec![Value::list(cursors), matched.into()]).await? {
            recount.add(row.take()?, row.take()?, 0, if matched { 1 } else { -1 });
        }
        self.recount(recount).await
    }

    /// Deletes the text of the next entries first seen before `time`. Returns whether there may be more.
    pub(crate) async fn prune_entries(&mut self, time: Time, limit: usize) -> Result<bool> {
        let sql = "UPDATE entries SET pruned = 1, id = NULL, link = NULL, title = NULL, details = NULL, summary = NULL, content = NULL
                   WHERE cursor IN (SELECT cursor FROM entries WHERE cursor > $1 AND cursor < $2 ORDER BY cursor LIMIT $3)
                   RETURNING cursor";
        let values = values![self.counters.pruned_cursor, first_id_at(time), limit];
        let pruned = self.all(sql, values, Row::take::<Cursor>).await?;
        self.counters.pruned_cursor = pruned.iter().copied().fold(self.counters.pruned_cursor, Cursor::max);
        Ok(pruned.len() == limit)
    }
}

fn row(write: &EntryWrite<'_>, now: Time) -> Vec<Value> {
    let Item { id, link, title, summary, content, authors, categories, enclosures, published, .. } = write.item.clone();
    let details = Some(Details { authors, categories, enclosures }).filter(|details| *details != Details::default());
    let mut row = identities::write(write.source, &write.identity);
    row.extend(values![write.matched, published, id, link, title, details.map(Json), summary, content]);
    row.extend(values![now, write.initial, write.private]);
    row
}
