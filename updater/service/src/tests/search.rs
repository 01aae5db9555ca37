//! A search gives the results of a scan, in whatever state the index is.

use serde_json::{Value, json};
use shinchaku_records::{Entry, EntryQuery, NewSource, Options};
use shinchaku_shared::ids::Cursor;
use shinchaku_store as store;

use super::on_both;
use super::rig::Rig;
use crate::search::{Indexer, Progress, passes};
use crate::{Entries, Pushes, Sources};

const WORDS: [&str; 7] = ["洗剤", "ﾋﾞｰﾙ", "Pale Ale", "回収", "tea", "洗濯", "薬剤"];

async fn push(rig: &Rig, source: &str, entries: impl Iterator<Item = (usize, String)>) {
    let entries: Value = entries.map(|(id, title)| json!({"id": id.to_string(), "title": title})).collect();
    Pushes::new(&rig.context).push(source, entries.to_string().into(), None).await.unwrap();
}

/// Every fortieth has a word, and every eleventh is hidden by the filter.
fn numbered(numbers: std::ops::Range<usize>) -> impl Iterator<Item = (usize, String)> {
    numbers.map(|number| {
        let word = if number % 40 == 0 { WORDS[number / 40 % WORDS.len()] } else { "" };
        (number, format!("{number} {word} {}", if number % 11 == 0 { "hidden" } else { "" }))
    })
}

async fn all(rig: &Rig, mut query: EntryQuery) -> Vec<Entry> {
    let mut entries = Vec::new();
    loop {
        let page = Entries::new(&rig.context).list(&query).await.unwrap();
        entries.extend(page.items);
        if !page.more {
            return entries;
        }
        query.after = Some(page.next);
    }
}

async fn assert_searches_equal_scans(rig: &Rig) {
    let plain = EntryQuery { limit: Some(1000), ..EntryQuery::default() };
    for scope in [
        plain.clone(),
        EntryQuery { newest_first: true, filtered: true, ..plain.clone() },
        EntryQuery { source: Some("first".into()), newest_first: true, ..plain.clone() },
        EntryQuery { tag: Some("first".into()), ..plain },
    ] {
        let scanned = all(rig, scope.clone()).await;
        for text in ["洗剤", "ビール OR \"pale ale\"", "回収 -hidden", "edited", "nowhere"] {
            let query = EntryQuery { query: Some(text.into()), limit: Some(7), ..scope.clone() };
            let filter = Entries::new(&rig.context).filter(&query).await.unwrap();
            let expected: Vec<Cursor> = scanned.iter().filter(|it| passes(&filter, it)).map(|it| it.cursor).collect();
            let found: Vec<Cursor> = all(rig, query).await.iter().map(|entry| entry.cursor).collect();
            assert_eq!(found, expected, "{text} in {scope:?}");
            assert_eq!(found.is_empty(), text == "nowhere", "{text} in {scope:?}");
        }
    }
}

/// Brings the index up to date, and returns the sizes of its segments.
async fn index(rig: &Rig) -> Vec<usize> {
    while Indexer::new(&rig.context).step().await.unwrap() == Progress::Made {}
    let segments = store::search_index::segments(&mut rig.context.store.read().await.unwrap()).await.unwrap();
    segments.iter().map(|segment| segment.size).collect()
}

async fn the_index_changes_no_result_through_growth_and_edits(rig: &Rig) {
    for name in ["first", "second"] {
        let options = Options { exclude: vec!["hidden".into()], tags: vec![name.into()], ..Options::default() };
        let source = NewSource { kind: Some("push".into()), name: Some(name.into()), options, ..NewSource::default() };
        Sources::new(&rig.context).add(source).await.unwrap();
    }
    push(rig, "first", numbered(0..700)).await;
    assert_eq!(index(rig).await, [0; 0], "nothing is built until it is asked for");
    Indexer::new(&rig.context).ask().await.unwrap();
    assert_eq!(index(rig).await, [128; 5]);

    push(rig, "second", numbered(700..4300)).await;
    assert_eq!(index(rig).await, [4096, 128]);
    push(rig, "first", [(1, "edited 洗剤".into()), (280, "no longer".into())].into_iter()).await;
    push(rig, "first", numbered(4300..4500)).await;
    assert_searches_equal_scans(rig).await;

    push(rig, "first", (2..260).map(|number| (number, format!("{number} {}", ["edited", ""][number % 9 / 2 % 2]))))
        .await;
    assert_eq!(index(rig).await, [4096, 128, 128, 128]);
    let edits =
        store::search_index::edits(&mut rig.context.store.read().await.unwrap(), Cursor(0), Cursor(i64::MAX)).await;
    assert!(edits.unwrap().is_empty(), "a segment with many edits is built again");
    assert_searches_equal_scans(rig).await;
}

on_both!(the_index_changes_no_result_through_growth_and_edits);
