use std::collections::{BTreeMap, HashSet};

use shinchaku_shared::message::{Item, Reading};

use super::*;

/// `id|link|title|date|text`, where a blank part is absent.
fn item(line: &str) -> Item {
    let part = |index: usize| line.split('|').nth(index).filter(|part| !part.is_empty());
    let date = part(3).map(|date| Time(date.parse().unwrap()));
    Item {
        fingerprint: Digest::of(line),
        id: part(0).map(Into::into),
        link: part(1).map(Into::into),
        title: part(2).map(Into::into),
        published: date,
        updated: date,
        text: part(4).map(Digest::of),
        ..Item::default()
    }
}

#[derive(Default)]
struct Source {
    entries: BTreeMap<Cursor, Identity>,
    last_document: LastDocument,
    seen: Vec<Digest>,
}

impl Source {
    /// Returns how many entries were new, and how many edits were announced.
    fn take<T: AsRef<str>>(&mut self, lines: &[T], scheme: Scheme, standing: Standing, cached: bool) -> (usize, usize) {
        let all: Vec<Item> = lines.iter().map(|line| item(line.as_ref())).collect();
        let seen = all.iter().map(|item| item.fingerprint).collect();
        let (dropped, items): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|item| cached && self.seen.contains(&item.fingerprint));
        let reading = Reading { items, dropped: dropped.iter().map(|i| i.fingerprint).collect(), ..Reading::default() };
        let matching = Matching::new(&reading, &self.last_document, scheme, standing);
        let wanted = matching.wanted();
        let is_wanted = |entry: &&Identity| {
            entry.id_key.is_some_and(|key| wanted.id_keys.contains(&key))
                || wanted.content_keys.contains(&entry.content_key)
                || wanted.cursors.contains(&entry.cursor)
        };
        let stored: Vec<Identity> = self.entries.values().filter(is_wanted).cloned().collect();
        let mut cursors = self.entries.len() as i64 + 1..;
        let verdict = matching.decide(&stored, || Cursor(cursors.next().unwrap()));
        let count = |change| verdict.writes.iter().filter(|write| write.change == change).count();
        let counts = (count(Change::New), count(Change::Edited));
        self.entries.extend(verdict.writes.into_iter().map(|write| (write.identity.cursor, write.identity)));
        self.last_document = verdict.last_document.unwrap_or(self.last_document.clone());
        self.seen = seen;
        counts
    }
}

const NEXT: Standing = Standing::Next { rested: false };

fn polls(scheme: Scheme, documents: &[&[&str]]) -> Vec<(usize, usize)> {
    let mut source = Source::default();
    documents.iter().map(|document| source.take(document, scheme, NEXT, true)).collect()
}

#[test]
fn the_same_id_is_the_same_entry_whatever_else_changed() {
    assert_eq!(polls(Scheme::Feed, &[&["a|l|t|1|x"], &["a|m|u|2|y"]]), [(1, 0), (0, 1)]);
}

#[test]
fn regenerated_ids_make_nothing_new_even_after_the_entry_has_left() {
    assert_eq!(polls(Scheme::Feed, &[&["a|l|t|1|x"], &["b|m|u|2|y"], &["c|l|t|1|x"]]), [(1, 0), (1, 0), (0, 0)]);
}

#[test]
fn an_id_that_has_stood_on_two_items_stays_unusable() {
    let documents: &[&[&str]] = &[&["a|l|t|1|x"], &["a|l|t|1|x", "a|m|u|2|y"], &["a|n|v|3|z"]];
    assert_eq!(polls(Scheme::Feed, documents), [(1, 0), (1, 0), (1, 0)]);
}

#[test]
fn one_of_four_may_differ_but_not_the_date_under_an_unknown_id() {
    assert_eq!(polls(Scheme::Feed, &[&["|l|t|1|x"], &["|l|t|2|x"], &["|m|t|2|x"]]), [(1, 0), (0, 0), (0, 0)]);
    assert_eq!(polls(Scheme::Feed, &[&["a|l|t|1|x"], &["b|l|t|2|x"]]), [(1, 0), (1, 0)]);
    assert_eq!(polls(Scheme::Feed, &[&["|l|t||"], &["|l|u||"]]), [(1, 0), (1, 0)]);
}

#[test]
fn an_entry_that_is_still_there_is_not_taken_by_its_lookalike() {
    assert_eq!(polls(Scheme::Feed, &[&["|l|t|1|x"], &["|l|u|1|x", "|l|t|1|x"]]), [(1, 0), (1, 0)]);
}

#[test]
fn items_with_nothing_but_an_id_are_not_merged() {
    assert_eq!(polls(Scheme::Feed, &[&["a"], &["b"]]), [(1, 0), (1, 0)]);
}

#[test]
fn a_return_to_an_earlier_revision_is_not_announced() {
    let documents: &[&[&str]] = &[&["a|l|t"], &["a|l|u"], &["a|l|t"], &["a|l|u"], &["a|l|v"]];
    assert_eq!(polls(Scheme::Feed, documents), [(1, 0), (0, 1), (0, 0), (0, 0), (0, 1)]);
}

#[test]
fn text_that_changes_on_every_poll_is_announced_once() {
    let mut source = Source::default();
    let mut advert =
        |n, standing| source.take(&[format!("a||t||{n}"), format!("b||u||{n}")], Scheme::Feed, standing, true);
    assert_eq!([0, 1, 2, 3].map(|n| advert(n, NEXT)), [(2, 0), (0, 2), (0, 0), (0, 0)]);
    assert_eq!(advert(4, Standing::Next { rested: true }), (0, 2));
}

#[test]
fn a_late_document_adds_but_does_not_change_and_a_reread_is_quiet() {
    let mut source = Source::default();
    source.take(&["a|l|new"], Scheme::Feed, NEXT, false);
    let before = source.entries[&Cursor(1)].clone();
    assert_eq!(source.take(&["a|l|old", "b|m|missed"], Scheme::Feed, Standing::Late, false), (1, 0));
    assert_eq!(source.entries[&Cursor(1)], before);
    assert_eq!(source.take(&["a|l|better"], Scheme::Feed, Standing::Reread, false), (0, 0));
    assert_eq!(source.entries[&Cursor(1)].revision, 1);
}

#[test]
fn a_feed_that_becomes_a_page_keeps_its_entries() {
    let mut source = Source::default();
    source.take(&["a|l|t|1|x"], Scheme::Feed, NEXT, false);
    assert_eq!(source.take(&["|l|t", "|m|u"], Scheme::Page, Standing::Reread, false), (1, 0));
}

#[test]
fn in_a_sitemap_only_a_later_lastmod_is_an_edit() {
    let documents: &[&[&str]] = &[&["|l||2", "|l||1"], &["|l||1"], &["|l||2"], &["|l||3"]];
    assert_eq!(polls(Scheme::Sitemap, documents), [(1, 0), (0, 0), (0, 0), (0, 1)]);
}

#[test]
fn the_last_of_a_push_with_one_id_stands_and_a_repeat_changes_nothing() {
    let mut source = Source::default();
    let mut push = |lines: &[&str]| source.take(lines, Scheme::Pushed, Standing::Partial, false);
    assert_eq!([push(&["a||t", "a||u"]), push(&["a||t", "a||u"]), push(&["a||u"])], [(1, 0), (0, 0), (0, 0)]);
}

#[test]
fn any_sequence_of_polls_stores_the_same_with_and_without_the_cache() {
    for seed in 0..600 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scheme = [Scheme::Feed, Scheme::Feed, Scheme::Page, Scheme::Sitemap][seed as usize % 4];
        let (mut cached, mut bare, mut document) = (Source::default(), Source::default(), Vec::<String>::new());
        for _ in 0..12 {
            document.retain(|_| random.u8(..4) > 0);
            for _ in 0..random.u8(..4) {
                let parts = [6, 5, 3, 3, 3].map(|kinds| random.u8(..kinds).to_string().replace('0', ""));
                document.insert(random.usize(..=document.len()), parts.join("|"));
            }
            let counts = cached.take(&document, scheme, NEXT, random.bool());
            assert_eq!(counts, bare.take(&document, scheme, NEXT, false), "seed {seed}");
            assert_eq!(bare.take(&document, scheme, Standing::Late, false), (0, 0), "seed {seed}");
            let unique: HashSet<_> =
                bare.entries.values().map(|entry| (entry.content_key, entry.fingerprint)).collect();
            assert_eq!(unique.len(), bare.entries.len(), "seed {seed}");
        }
        let kept = |source: &Source| Vec::from_iter(source.entries.values().map(|e| (e.id_key, e.revision, e.updated)));
        assert_eq!(kept(&cached), kept(&bare), "seed {seed}");
        assert!(scheme == Scheme::Sitemap || cached.entries == bare.entries, "seed {seed}");
    }
}
