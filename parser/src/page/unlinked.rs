//! Rows that are a date and a line of text, and link nowhere.

use std::collections::{BTreeMap, HashSet};

use super::dates::{Date, Dates, Standing};
use super::outline::{Index, Outline};
use super::{candidates, roles, row_bounds, title};

/// A row says at least this much beside its date.
const LEAST_WIDTH: usize = 8;
/// An element with more bytes of text is a section or an article, not a row.
const LONGEST_ROW: usize = 1500;
/// How many of a page's groups of such rows are considered, and how many selectors are tried for each.
const GROUPS: usize = 3;
const TRIES: usize = 24;

/// The page's dated rows that have no link, in document order.
pub(super) fn all(page: &Outline<'_>, dates: &Dates) -> Vec<Index> {
    dated_rows(page, dates, |row| !has_link(page, row))
}

/// Where a row is a `dt` and a `dd`, both halves must be wanted.
fn dated_rows(page: &Outline<'_>, dates: &Dates, is_wanted: impl Fn(Index) -> bool) -> Vec<Index> {
    let own = dates.within(0..page.text.len()).filter(|date| date.standing <= Standing::Aside);
    let mut rows: Vec<Index> = own.filter_map(|date| row_of(page, dates, date)).collect();
    rows.sort_unstable();
    rows.dedup();
    rows.retain(|row| is_wanted(*row) && row_bounds::partner(page, *row).is_none_or(&is_wanted));
    rows
}

fn has_link(page: &Outline<'_>, row: Index) -> bool {
    let leads_away = |index: Index| page[index].link.is_some() && !roles::is_index_link(page, index);
    page.subtree(row).any(leads_away) || page.upwards(row).any(leads_away)
}

/// The element that holds the text which a date belongs to: one around the date, or else the one that follows it.
fn row_of(page: &Outline<'_>, dates: &Dates, date: &Date) -> Option<Index> {
    let is_single = |index: &Index| {
        let text = page[*index].text.clone();
        text.len() <= LONGEST_ROW
            && dates.within(text).all(|other| other.standing > Standing::Alone || other.overlaps(date))
    };
    let says_enough = |index: &Index| title::width(&title::of_row(page, dates, *index, Some(date))) >= LEAST_WIDTH;
    let own: Vec<Index> = page.upwards(page.element_at(&date.text)?).take(5).take_while(is_single).collect();
    let named = own.iter().copied().find(|outer| page[*outer].is(&["li", "tr", "dt", "dd", "article"]));
    if let Some(term) = named.filter(|row| page[*row].is(&["dt"])) {
        return row_bounds::partner(page, term).filter(says_enough);
    }
    named.or_else(|| own.iter().copied().find(says_enough)).filter(says_enough).or_else(|| {
        let label = &page[*own.last()?];
        let is_sibling = |next: &Index| page.elements.get(*next).is_some_and(|next| next.parent == label.parent);
        Some(label.end).filter(is_sibling).filter(is_single).filter(says_enough)
    })
}

/// Selectors for the lists that consist of such rows, wholly or in good part.
pub(super) fn selectors(page: &Outline<'_>, dates: &Dates, unlinked: &[Index]) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<Index>> = BTreeMap::new();
    unlinked.iter().for_each(|row| groups.entry(page.path(*row)).or_default().push(*row));
    let mut groups: Vec<Vec<Index>> = groups.into_values().collect();
    // The line with a post's date and author has no link, but the post around it has.
    groups.retain(|group| {
        row_bounds::around(page, group).iter().filter(|row| has_link(page, **row)).count() * 2 < group.len()
    });
    groups.retain(|group| group.len() > 1 || page[group[0]].is(&["li", "dd", "tr"]));
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
    let selector = |group: &Vec<Index>| {
        let fitting = candidates::selectors_of(page, group[0]).into_iter().take(TRIES).filter_map(|selector| {
            let mut matched = page.select(&super::matcher(&selector).ok()?);
            matched.retain(|item| !row_bounds::is_table_header(page, *item));
            let dated = dated(page, dates, &matched);
            let covered = group.iter().filter(|row| matched.binary_search(row).is_ok()).count();
            (dated * 5 >= matched.len() * 4 && covered * 3 >= matched.len()).then_some((covered, selector))
        });
        fitting.min_by_key(|(covered, _)| std::cmp::Reverse(*covered)).map(|(_, selector)| selector)
    };
    groups.iter().take(GROUPS).filter_map(selector).collect()
}

fn dated(page: &Outline<'_>, dates: &Dates, items: &[Index]) -> usize {
    let found = dates.of_rows(page, items, &row_bounds::around(page, items));
    found.iter().flatten().filter(|date| date.standing < Standing::Mentioned).count()
}

/// The rows without a link, or with one in a script, that stand among the rows of `links` and are built like them.
/// `links` are in document order.
///
/// A selector that names a list's links cannot match these, though they are part of the list.
pub(super) fn among(page: &Outline<'_>, dates: &Dates, links: &[Index]) -> Vec<Index> {
    if links.is_empty() || links.iter().any(|item| page[*item].link.is_none()) {
        return Vec::new();
    }
    let opens_by_script = |row: Index| {
        let is_link = |at: Index| page[at].is(&["a"]) || links.binary_search(&at).is_ok();
        !page.subtree(row).chain(page.upwards(row)).any(is_link)
    };
    let unlinked = dated_rows(page, dates, |row| !has_link(page, row) || opens_by_script(row));
    if unlinked.is_empty() {
        return unlinked;
    }
    let rows = row_bounds::around(page, links);
    let paths: HashSet<_> = rows.iter().map(|row| page.path(*row)).collect();
    let parents: HashSet<_> = rows.iter().map(|row| page[*row].parent).collect();
    let shared = |elements: &[Index]| {
        let words = elements.first().map_or(&[][..], |first| &page[*first].words);
        words.iter().filter(|word| elements.iter().all(|other| page[*other].words.contains(word))).collect::<Vec<_>>()
    };
    let (row_words, parent_words) = (shared(&rows), shared(&parents.iter().flatten().copied().collect::<Vec<_>>()));
    let has_all = |index: Index, words: &[&String]| words.iter().all(|word| page[index].words.contains(word));
    let around_all =
        page.upwards(rows[0]).find(|outer| page.subtree(*outer).contains(&rows[rows.len() - 1])).unwrap_or(rows[0]);
    let is_among = |row: &Index| {
        let parent = page[*row].parent;
        // A list in several blocks may open another block for such a row.
        let is_in_list = parents.contains(&parent)
            || (page.subtree(around_all).contains(row) && parent.is_some_and(|it| has_all(it, &parent_words)));
        is_in_list && paths.contains(&page.path(*row)) && has_all(*row, &row_words)
    };
    unlinked.into_iter().filter(is_among).collect()
}
