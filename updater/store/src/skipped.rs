//! What each sitemap last listed, and the URLs that were left out or have left a sitemap.

use std::collections::HashSet;

use shinchaku_records::{SkipReason, SkippedUrl};
use shinchaku_rules::listing::{Difference, Listed, Listing};
use shinchaku_shared::codec;
use shinchaku_shared::ids::{Digest, SourceId, TargetId};
use shinchaku_shared::time::Time;

use crate::sql::{Db, Result, Row, StoreError, Value, values};
use crate::transaction::Tx;

/// The fastest level of zstd, since a listing is packed while other writers wait.
const COMPRESSION: i32 = 1;

pub struct SkippedRow {
    pub id: i64,
    pub url_key: Digest,
    pub record: SkippedUrl,
    /// The digest of the robots.txt that decided.
    pub robots: Option<Digest>,
    /// The sitemap that still lists it while it is left out.
    pub target: Option<TargetId>,
}

/// One sitemap of a source.
#[derive(Clone, Copy)]
pub struct Sitemap {
    pub source: SourceId,
    pub target: TargetId,
    /// When it was last known to hold its stored listing, if that is later than when the listing was read.
    pub listed_at: Option<Time>,
    /// The digest of the robots.txt under which it has been read now.
    pub robots: Option<Digest>,
}

/// An empty one, if the target has none.
pub async fn listing(db: &mut Db, target: TargetId) -> Result<Listing> {
    let sql = "SELECT listing FROM sitemap_listings WHERE target = $1";
    let Some(packed) = db.all(sql, values![target], |row| row.get::<Vec<u8>>("listing")).await?.pop() else {
        return Ok(Listing::default());
    };
    let bytes = zstd::decode_all(&packed[..]).map_err(|error| unusable(target, error))?;
    codec::decode(&bytes).map_err(|error| unusable(target, error))
}

fn unusable(target: TargetId, error: impl std::fmt::Display) -> StoreError {
    StoreError::Fault(format!("the listing of the sitemap {target} is unusable: {error}"))
}

/// Stores a sitemap's new listing, and records how it differs from the one before.
pub async fn replace_listing(tx: &mut Tx, sitemap: Sitemap, before: &Listing, listing: &Listing) -> Result<()> {
    let Sitemap { source, target, .. } = sitemap;
    if listing.urls == before.urls {
        return Ok(());
    }
    let listed_until = sitemap.listed_at.unwrap_or_default().max(before.read_at);
    record(tx, sitemap, listing.difference_from(before), listed_until).await?;
    if listing.urls.is_empty() {
        return tx.run("DELETE FROM sitemap_listings WHERE target = $1", values![target]).await;
    }
    let keys: Vec<u8> = listing.urls.iter().flat_map(|listed| listed.key().0.to_le_bytes()).collect();
    let packed = zstd::bulk::compress(&codec::encode(listing), COMPRESSION).map_err(|error| unusable(target, error))?;
    tx.upsert("sitemap_listings", "target, source, url_keys, listing", vec![values![target, source, keys, packed]])
        .await
}

async fn record(tx: &mut Tx, sitemap: Sitemap, difference: Difference<'_>, listed_until: Time) -> Result<()> {
    let (Sitemap { source, target, robots, .. }, now) = (sitemap, tx.now);
    if !difference.no_longer_left_out.is_empty() {
        let keys = Value::list(difference.no_longer_left_out.iter().map(|listed| listed.key()));
        let sql = "UPDATE skipped SET target = NULL, last_seen = GREATEST(last_seen, $4)
                   WHERE source = $2 AND url_key = ANY($1) AND target = $3";
        tx.run(sql, vec![keys, source.into(), target.into(), listed_until.into()]).await?;
    }
    let left_out = difference.left_out.into_iter().map(|listed| (listed, now, now, Some(target)));
    let removed = difference.removed.into_iter().map(|listed| (listed, listed.first_seen, listed_until, None));
    let row = |(listed, first_seen, last_seen, target): (&Listed, Time, Time, Option<TargetId>)| {
        let (rule, line) = listed.rule().map(|(rule, line)| (rule.to_owned(), line)).unzip();
        let (id, key, reason, robots) = (tx.next_id(), listed.key(), listed.reason(), line.and(robots));
        values![id, source, key, reason, listed.url.as_str(), rule, line, robots, first_seen, last_seen, target]
    };
    let rows = left_out.chain(removed).map(row).collect();
    put(tx, rows).await
}

/// Records a URL that was not fetched because of this rule, on this line of the robots.txt with this digest.
pub async fn add_disallowed(
    tx: &mut Tx,
    source: SourceId,
    url: &str,
    rule: String,
    line: Option<u32>,
    robots: Digest,
) -> Result<()> {
    let (id, now, target) = (tx.next_id(), tx.now, None::<TargetId>);
    let row = values![id, source, Digest::of(url), SkipReason::Robots, url, rule, line, robots, now, now, target];
    put(tx, vec![row]).await
}

async fn put(tx: &mut Tx, rows: Vec<Vec<Value>>) -> Result<()> {
    let columns = "id, source, url_key, reason, url, rule, line, robots, first_seen, last_seen, target";
    let conflict = "ON CONFLICT (source, url_key, reason) DO UPDATE
                    SET rule = excluded.rule, line = excluded.line, robots = excluded.robots, target = excluded.target,
                    first_seen = LEAST(skipped.first_seen, excluded.first_seen),
                    last_seen = GREATEST(skipped.last_seen, excluded.last_seen)";
    tx.insert("skipped", columns, conflict, rows).await
}

/// A sitemap that has a listing, and that no index of its source lists any longer.
pub async fn dropped_sitemap(db: &mut Db, source: SourceId) -> Result<Option<TargetId>> {
    let sql = "SELECT target FROM sitemap_listings WHERE source = $1
               AND NOT EXISTS (SELECT 1 FROM targets WHERE targets.id = sitemap_listings.target) LIMIT 1";
    Ok(db.number(sql, values![source]).await?.map(TargetId))
}

/// The keys of all URLs that the source's sitemaps list now.
pub async fn listed_keys(db: &mut Db, source: SourceId) -> Result<HashSet<Digest>> {
    let sql = "SELECT url_keys FROM sitemap_listings WHERE source = $1";
    let lists = db.all(sql, values![source], |row| row.get::<Vec<u8>>("url_keys")).await?;
    Ok(lists.iter().flat_map(|list| list.as_chunks().0).map(|bytes| Digest(i64::from_le_bytes(*bytes))).collect())
}

/// In the order in which they were recorded; with a key, only those of one URL.
pub async fn scan(
    db: &mut Db,
    source: SourceId,
    key: Option<Digest>,
    after: i64,
    limit: usize,
) -> Result<Vec<SkippedRow>> {
    let (mut values, only) = (values![source, after, limit], if key.is_some() { "AND url_key = $4" } else { "" });
    values.extend(key.map(Value::from));
    let sql = format!(
        "SELECT id, url_key, reason, url, rule, line, robots, first_seen, last_seen, target FROM skipped
         WHERE source = $1 AND id > $2 {only} ORDER BY id LIMIT $3"
    );
    db.all(&sql, values, read).await
}

fn read(row: &mut Row) -> Result<SkippedRow> {
    let record = SkippedUrl {
        url: row.get("url")?,
        reason: row.get("reason")?,
        rule: row.get("rule")?,
        line: row.get("line")?,
        first_seen: row.get("first_seen")?,
        last_seen: row.get("last_seen")?,
        robots_file: None,
    };
    Ok(SkippedRow {
        id: row.get("id")?,
        url_key: row.get("url_key")?,
        record,
        robots: row.get("robots")?,
        target: row.get("target")?,
    })
}
