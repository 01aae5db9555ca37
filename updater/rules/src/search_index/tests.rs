use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shinchaku_records::Entry;
use shinchaku_shared::ids::Cursor;

use super::*;
use crate::query::{Query, Searchable};

const SIZE: u16 = 16;

fn entries(titles: &[impl ToString]) -> Vec<Entry> {
    let entry = |(title, number): (&_, i64)| Entry {
        cursor: Cursor(number << 40),
        title: Some(ToString::to_string(title)),
        ..Entry::default()
    };
    titles.iter().zip(1..).map(entry).collect()
}

/// The entries that the index leaves; `None` if it cannot help.
fn candidates(entries: &[Entry], query: &Query) -> Option<Vec<Cursor>> {
    let mut builder = SegmentBuilder::new(SIZE);
    entries.iter().for_each(|entry| builder.add(entry.cursor, &Searchable::of_entry(entry, str::to_owned)));
    let buckets: HashMap<i64, Vec<u8>> = builder.finish().into_iter().collect();
    let plan = Plan::of_all(std::slice::from_ref(query))?;
    let places = plan.candidates(&|gram| places_of(gram, &buckets[&(gram.bucket(SIZE.into()) as i64)]));
    Some(cursors_at(&places, &buckets[&CURSORS_BUCKET]))
}

#[test]
fn two_cjk_or_three_other_characters_rule_entries_out() {
    let entries = entries(&["新しい洗剤を発売", "洗濯と薬剤", "Pale ＡＬＥ", "ale 洗剤"]);
    let left = |query: &str| {
        let cursors = candidates(&entries, &query.parse().unwrap())?;
        Some(cursors.iter().map(|cursor| cursor.0 >> 40).collect::<Vec<_>>())
    };
    assert_eq!(left("洗剤"), Some(vec![1, 4]));
    assert_eq!(left("ale -洗剤"), Some(vec![3, 4]));
    assert_eq!(left("薬剤 OR (ale 洗剤)"), Some(vec![2, 4]));
    assert_eq!(["洗", "al", "-ale", "/ale/", "ale OR 洗"].map(left), [const { None }; 5]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_entry_that_matches_is_ruled_out(
        titles in prop::collection::vec("[abＡ 洗剤ｾ]{0,24}", 16),
        query in r#"-?[ab洗剤セ]{1,4}( (OR )?-?"[ab洗剤][ab 洗剤]{0,4}"){0,2}"#,
    ) {
        let (entries, query) = (entries(&titles), query.parse::<Query>().unwrap());
        if let Some(left) = candidates(&entries, &query) {
            for entry in entries.iter().filter(|entry| query.matches(&Searchable::of_entry(entry, str::to_owned))) {
                prop_assert!(left.contains(&entry.cursor));
            }
        }
    }
}
