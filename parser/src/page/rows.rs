//! From the elements that a selector matches to a link, a title and a date for each.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use shinchaku_shared::time::Time;
use url::Url;

use super::dates::{Date, Dates};
use super::outline::{EDGE, Index, Outline};
use super::{roles, title};
use crate::date;

/// How far above its headline a row may begin.
const ROW_DEPTH: usize = 7;

pub(super) struct Row {
    pub link: Option<Url>,
    pub title: String,
    pub published: Option<Time>,
}

/// The elements that `--select-link`, `--select-title` and `--select-date` match, where they were given.
#[derive(Default)]
pub(super) struct Parts {
    pub link: Option<Vec<Index>>,
    pub title: Option<Vec<Index>>,
    pub date: Option<Vec<Index>>,
}

pub(super) struct Reader<'a> {
    pub page: &'a Outline<'a>,
    pub dates: &'a Dates,
    pub zone: &'a TimeZone,
    pub parts: Parts,
}

impl Reader<'_> {
    pub(super) fn read(&self, items: &[Index]) -> Vec<Row> {
        let page = self.page;
        let rows = around(page, items);
        let anchors = self.anchors(items);
        let headlines: Vec<Index> = anchors.iter().zip(items).map(|(anchor, item)| anchor.unwrap_or(*item)).collect();
        let dates = self.dates.of_rows(page, &headlines, &rows);
        let row = |at: usize| Row {
            link: anchors[at].and_then(|anchor| page[anchor].link.clone()),
            title: match &self.parts.title {
                Some(titles) => (self.part(titles, items[at], rows[at]))
                    .map(|title| title::visible(page, page[title].text.clone(), &mut []))
                    .unwrap_or_default(),
                None => self.title(rows[at], headlines[at], dates[at]),
            },
            published: match &self.parts.date {
                Some(dates) => self.part(dates, items[at], rows[at]).and_then(|date| self.date(date)),
                None => dates[at].and_then(|date| date.time),
            },
        };
        (0..items.len()).map(row).collect()
    }

    /// Each item's first link, unless that is one to a category, or one that the items share.
    fn anchors(&self, items: &[Index]) -> Vec<Option<Index>> {
        let page = self.page;
        let is_link = |index: &Index| page[*index].link.is_some();
        if let Some(links) = &self.parts.link {
            let anchor = |item: &Index| page.subtree(self.part(links, *item, *item)?).find(is_link);
            return items.iter().map(anchor).collect();
        }
        let links = |item: Index| {
            page.subtree(item).chain(partner(page, item).into_iter().flat_map(|it| page.subtree(it))).filter(is_link)
        };
        let first = |item: &Index| {
            let to_article =
                |anchor: &Index| !roles::is_index_link(page, *anchor) && !roles::is_to_itself(page, *anchor);
            links(*item).find(to_article).or_else(|| links(*item).next()).or_else(|| page.upwards(*item).find(is_link))
        };
        let longest = |item: &Index| {
            links(*item).min_by_key(|anchor| std::cmp::Reverse(page[*anchor].text.len())).or_else(|| first(item))
        };
        let distinct = |anchors: &[Option<Index>]| {
            anchors.iter().flatten().map(|it| &page[*it].link).collect::<HashSet<_>>().len()
        };
        let (firsts, longests): (Vec<_>, Vec<_>) = items.iter().map(|item| (first(item), longest(item))).unzip();
        if distinct(&longests) > distinct(&firsts) { longests } else { firsts }
    }

    /// The first of `matches` in the item, or else in its row or the other half of its `dt` and `dd` pair.
    fn part(&self, matches: &[Index], item: Index, row: Index) -> Option<Index> {
        [Some(item), Some(row), partner(self.page, row)].into_iter().flatten().find_map(|scope| {
            matches
                .get(matches.partition_point(|found| *found < scope))
                .copied()
                .filter(|found| *found < self.page[scope].end)
        })
    }

    fn title(&self, row: Index, anchor: Index, date: Option<&Date>) -> String {
        let page = self.page;
        let same_link =
            page.subtree(row).filter(|other| page[*other].link.is_some() && page[*other].link == page[anchor].link);
        let with_text =
            [anchor].into_iter().chain(same_link).filter(|it| page.text_of(*it).contains(char::is_alphanumeric));
        let own = title::of(page, self.dates, anchor, date);
        let rest_of_row = || title::visible(page, page[row].text.clone(), &mut self.beside_headline(row, anchor));
        (with_text.chain(title::heading(page, row)).map(|source| title::of(page, self.dates, source, date)))
            .chain([own.clone()])
            .chain(std::iter::once_with(rest_of_row))
            .find(|text| !title::is_pointer(text))
            .unwrap_or(own)
    }

    fn beside_headline(&self, row: Index, anchor: Index) -> Vec<std::ops::Range<usize>> {
        let (row, anchor) = (&self.page[row].text, &self.page[anchor].text);
        let date = self.dates.best(row.clone(), anchor).map(|date| date.text.clone());
        date.into_iter()
            .chain(Some(anchor.clone()).filter(|anchor| row.start <= anchor.start && anchor.end <= row.end))
            .collect()
    }

    fn date(&self, element: Index) -> Option<Time> {
        let found = self.dates.best(self.page[element].text.clone(), &(0..0)).and_then(|date| date.time);
        found.or_else(|| date::parse(&self.page.text_of(element).replace(EDGE, " "), self.zone))
    }
}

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

/// The `dd` after a `dt`, or the `dt` before a `dd`.
fn partner(page: &Outline<'_>, index: Index) -> Option<Index> {
    let is_sibling = |other: &Index| page.elements.get(*other).is_some_and(|other| other.parent == page[index].parent);
    match page[index].name.as_str() {
        "dt" => Some(page[index].end).filter(is_sibling).filter(|next| page[*next].is(&["dd"])),
        "dd" => page.upwards(index - 1).find(is_sibling).filter(|previous| page[*previous].is(&["dt"])),
        _ => None,
    }
}
