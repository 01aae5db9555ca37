//! From the elements that a selector matches to a link, a title and a date for each.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use shinchaku_shared::time::Time;
use url::Url;

use super::dates::{Date, Dates, Standing};
use super::outline::{EDGE, Index, Outline};
use super::row_bounds::{around, is_table_header, partner};
use super::{roles, title, unlinked};
use crate::date;

pub(super) struct Row {
    pub element: Index,
    pub link: Option<Url>,
    pub title: String,
    pub published: Option<Time>,
    /// Whether it shows a date of its own, though perhaps one that cannot be read, such as "3 days ago".
    pub is_dated: bool,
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
    /// Reads the elements that a selector has matched, and the rows without a link that stand among them.
    pub(super) fn read(&self, matched: &[Index]) -> Vec<Row> {
        let page = self.page;
        let mut items = unlinked::among(page, self.dates, matched);
        items.extend(matched.iter().filter(|item| !is_table_header(page, **item)));
        items.sort_unstable();
        let items = &items[..];
        let rows = around(page, items);
        let anchors = self.anchors(items);
        let headlines: Vec<Index> = anchors.iter().zip(items).map(|(anchor, item)| anchor.unwrap_or(*item)).collect();
        let dates = self.dates.of_rows(page, &headlines, &rows);
        let row = |at: usize| Row {
            element: rows[at],
            is_dated: dates[at].is_some_and(|date| date.standing < Standing::Mentioned),
            link: anchors[at].and_then(|anchor| page[anchor].link.clone()),
            title: match &self.parts.title {
                Some(titles) => (self.part(titles, items[at], rows[at]))
                    .map(|title| title::visible(page, page[title].text.clone(), &mut []))
                    .unwrap_or_default(),
                None if anchors[at].is_none_or(|anchor| !page[anchor].is(&["a", "button", "span"])) => {
                    title::of_row(page, self.dates, headlines[at], dates[at])
                }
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
            // A row that says more than its category's link does is a notice without a link of its own.
            let is_most_of_row =
                |anchor: &Index| page[*anchor].text.len() * 3 > page[*item].text.len() || page[*anchor].text.is_empty();
            (links(*item).find(|anchor| roles::is_permalink(page, *anchor)))
                .or_else(|| links(*item).find(to_article))
                .or_else(|| links(*item).find(|anchor| is_most_of_row(anchor) || roles::is_to_itself(page, *anchor)))
                .or_else(|| page.upwards(*item).find(is_link))
        };
        let longest = |item: &Index| {
            first(item).map(|first| {
                links(*item).min_by_key(|anchor| std::cmp::Reverse(page[*anchor].text.len())).unwrap_or(first)
            })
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
        // A link around its whole row holds the date and the category too.
        let is_whole_row = date.is_some_and(|date| page[anchor].text.contains(&date.text.start));
        let of_whole_row = is_whole_row.then(|| title::of_row(page, self.dates, anchor, date));
        let with_text =
            [anchor].into_iter().chain(same_link).filter(|it| page.text_of(*it).contains(char::is_alphanumeric));
        let own = title::of(page, self.dates, anchor, date);
        let rest_of_row = || title::visible(page, page[row].text.clone(), &mut self.beside_headline(row, anchor));
        (of_whole_row.into_iter())
            .chain(with_text.chain(title::heading(page, row)).map(|source| title::of(page, self.dates, source, date)))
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
