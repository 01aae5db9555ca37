//! Telling the rows of a page apart when they share a link, as notices that all point to one PDF do.

use std::collections::HashMap;

use shinchaku_shared::ids::Digest;
use shinchaku_shared::time::Time;

use super::{Identity, Keys, Scheme};

/// Whether a row has both another headline and another date than the stored entry with its link.
pub(super) fn is_another_row(row: &Keys, entry: &Identity) -> bool {
    // An entry's date is not kept for matching, but its content key covers it.
    let was_dated = |date: Option<Time>| {
        let stored = |link| Keys { id: entry.id_key, link, title: entry.title_key, date, text: None };
        [row.link, entry.id_key].into_iter().any(|link| stored(link).content(Scheme::Page) == entry.content_key)
    };
    let has_other_title = row.title.zip(entry.title_key).is_some_and(|(one, other)| one != other);
    has_other_title && row.date.is_some() && !was_dated(row.date) && !was_dated(None)
}

/// For each row of one document, the earlier row that it repeats.
pub(super) fn repeats(rows: impl Iterator<Item = Keys>) -> Vec<Option<usize>> {
    let mut first: HashMap<Option<Digest>, (usize, bool)> = HashMap::new();
    let (mut by_title, mut by_date) = (HashMap::new(), HashMap::new());
    let repeated = |(index, row): (usize, Keys)| {
        let is_whole = row.title.is_some() && row.date.is_some();
        let (earliest, was_whole) = *first.entry(row.id).or_insert((index, is_whole));
        let alike = by_title.get(&(row.id, row.title)).or(by_date.get(&(row.id, row.date))).copied();
        let speaker = if is_whole && was_whole { alike.unwrap_or(index) } else { earliest };
        by_title.entry((row.id, row.title)).or_insert(speaker);
        by_date.entry((row.id, row.date)).or_insert(speaker);
        (speaker != index).then_some(speaker)
    };
    rows.enumerate().map(repeated).collect()
}
