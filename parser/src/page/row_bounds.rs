//! Which elements make up a row.

use super::outline::{Index, Outline};

/// How far above its headline a row may begin.
const ROW_DEPTH: usize = 7;

/// For each of `items`, which are in document order, the largest element that holds it and none of the others.
pub(super) fn around(page: &Outline<'_>, items: &[Index]) -> Vec<Index> {
    let row = |(at, item): (usize, &Index)| {
        let neighbours = [at.checked_sub(1).map(|at| items[at]), items.get(at + 1).copied()];
        let is_own = |outer: &Index| !neighbours.iter().flatten().any(|other| page.subtree(*outer).contains(other));
        let own = || page.upwards(*item).take(ROW_DEPTH).take_while(is_own);
        // A list of one, or a month with one entry, would otherwise grow to all that is around it.
        let is_row = |outer: &Index| page[*outer].is(&["li", "dd", "dt", "article"]);
        let lone =
            || (items.len() == 1).then(|| own().find(|it| page[*it].is(&["tr"])).or(own().take(3).last())).flatten();
        own().find(is_row).or_else(lone).or_else(|| own().last()).unwrap_or(*item)
    };
    items.iter().enumerate().map(row).collect()
}

pub(super) fn is_table_header(page: &Outline<'_>, item: Index) -> bool {
    page[item].is(&["tr"]) && !page.subtree(item).any(|inner| page[inner].is(&["td"]))
}

/// The `dd` after a `dt`, or the `dt` before a `dd`.
pub(super) fn partner(page: &Outline<'_>, index: Index) -> Option<Index> {
    let is_sibling = |other: &Index| page.elements.get(*other).is_some_and(|other| other.parent == page[index].parent);
    match page[index].name.as_str() {
        "dt" => Some(page[index].end).filter(is_sibling).filter(|next| page[*next].is(&["dd"])),
        "dd" => page.upwards(index - 1).find(is_sibling).filter(|previous| page[*previous].is(&["dt"])),
        _ => None,
    }
}
