//! The dates on a page, and which row each belongs to.

use std::ops::Range;

use jiff::tz::TimeZone;
use shinchaku_shared::time::Time;

use super::outline::{EDGE, Index, Outline};
use crate::date;

/// How many bytes beside a row are searched for a date that is its sibling.
const BESIDE: usize = 600;
/// How many bytes above a group of rows its date may begin.
const ABOVE: usize = 80;
/// How many characters on either side of a date tell whether it is part of a sentence.
const CONTEXT: usize = 24;
/// What Japanese puts right after a date to say that it is a page's own.
const SUFFIXES: [&str; 5] = ["更新", "掲載", "公開", "発表", "付"];

/// How sure it is that a date is the date of its row; surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// In a `time` element's attribute, or the like.
    Declared,
    Alone,
    /// At the start or the end of longer text, and set off from it.
    Aside,
    /// After words such as "Posted on". In a headline those are what the article is about.
    Labelled,
    /// In a sentence, which may be about another day.
    Mentioned,
}

pub(super) struct Date {
    pub text: Range<usize>,
    /// `None` for one that names no year, or is ambiguous.
    pub time: Option<Time>,
    pub standing: Standing,
}

impl Date {
    /// Whether both are in one place, as a `time` element's attribute and its text are.
    pub(super) fn overlaps(&self, other: &Date) -> bool {
        self.text.start <= other.text.end && other.text.start <= self.text.end
    }
}

pub(super) struct Dates(Vec<Date>);

impl Dates {
    pub(super) fn new(page: &Outline<'_>, zone: &TimeZone) -> Self {
        let mut dates: Vec<Date> = (0..page.elements.len())
            .filter_map(|index| {
                let time = Some(declared(page, index, zone)?);
                Some(Date { text: page[index].text.clone(), time, standing: Standing::Declared })
            })
            .collect();
        let found = date::find(&page.text);
        let order = date::Order::shown_by(found.iter().map(|text| &page.text[text.clone()]));
        dates.extend(found.into_iter().map(|text| Date {
            time: date::parse_in_order(&page.text[text.clone()].replace(EDGE, " "), zone, order),
            standing: standing(&page.text, &text),
            text,
        }));
        dates.sort_by_key(|date| date.text.start);
        Dates(dates)
    }

    pub(super) fn within(&self, text: Range<usize>) -> impl DoubleEndedIterator<Item = &Date> {
        let [start, end] = [text.start, text.end + 1].map(|at| self.0.partition_point(|date| date.text.start < at));
        self.0[start..end.max(start)].iter().filter(move |date| date.text.end <= text.end)
    }

    /// The surest date in `text`. What the headline merely mentions is not one.
    pub(super) fn best(&self, text: Range<usize>, headline: &Range<usize>) -> Option<&Date> {
        let in_headline = |date: &Date| headline.contains(&date.text.start);
        (self.within(text).filter(|date| date.standing < Standing::Labelled || !in_headline(date)))
            .min_by_key(|date| (date.time.is_none(), date.standing, in_headline(date)))
    }

    /// The date of each of a list's headlines: from the element around it, or else from beside that element.
    pub(super) fn of_rows(&self, page: &Outline<'_>, headlines: &[Index], rows: &[Index]) -> Vec<Option<&Date>> {
        let beside: Vec<_> = (0..rows.len()).map(|at| self.beside(page, rows, at)).collect();
        let count = |side: usize| beside.iter().filter(|dates| dates[side].is_some()).count();
        let is_heading = rows.first().is_some_and(|row| page[*row].is_heading() || page[*row].is(&["dt"]));
        let side = usize::from(count(1) + usize::from(is_heading) > count(0));
        let inside: Vec<_> = (headlines.iter().zip(rows))
            .map(|(headline, row)| self.best(page[*row].text.clone(), &page[*headline].text))
            .collect();
        // Where rows hold their own dates, one that has none does not borrow from the heading above the list.
        let own = inside.iter().flatten().filter(|date| date.standing < Standing::Mentioned).count();
        let siblings = count(side) > own;
        let mut dates: Vec<Option<&Date>> = Vec::with_capacity(rows.len());
        for (at, row) in rows.iter().enumerate() {
            // One `dt` may head several `dd`.
            let continues = at > 0 && page[*row].is(&["dd"]) && page[rows[at - 1]].end == *row;
            let sibling =
                beside[at][side].filter(|_| siblings).or_else(|| dates[at.checked_sub(1).filter(|_| continues)?]);
            dates.push(
                [sibling, inside[at]].into_iter().flatten().min_by_key(|date| date.standing.max(Standing::Alone)),
            );
        }
        if dates.iter().all(Option::is_none) { self.of_groups(page, rows).unwrap_or(dates) } else { dates }
    }

    /// The dates of a list that is split into groups, each under its day. One date above all is the page's, not theirs.
    fn of_groups(&self, page: &Outline<'_>, rows: &[Index]) -> Option<Vec<Option<&Date>>> {
        let above = |row: &Index| {
            let start = page[page[*row].parent?].text.start;
            self.within(start.saturating_sub(ABOVE)..start).next_back().filter(|date| date.standing <= Standing::Alone)
        };
        let dates: Vec<_> = rows.iter().map(above).collect();
        let mut places = dates.iter().flatten().map(|date| date.text.start);
        (places.next()? != places.next_back()?).then_some(dates)
    }

    /// The nearest dates before and after a row, within its parent and short of the next row.
    fn beside(&self, page: &Outline<'_>, rows: &[Index], at: usize) -> [Option<&Date>; 2] {
        let row = &page[rows[at]];
        let Some(parent) = row.parent.filter(|_| !row.is(&["li", "article"])) else { return [None, None] };
        let previous = at.checked_sub(1).map_or(0, |at| page[rows[at]].text.end);
        let next = rows.get(at + 1).map_or(usize::MAX, |next| page[*next].text.start);
        let before = previous.max(page[parent].text.start).max(row.text.start.saturating_sub(BESIDE))..row.text.start;
        let after = row.text.end..next.min(page[parent].text.end).min(row.text.end + BESIDE);
        let rank = |date: &&Date| (date.time.is_none(), date.standing.max(Standing::Alone));
        [self.within(before).rev().min_by_key(rank), self.within(after).min_by_key(rank)]
            .map(|date| date.filter(|date| date.standing < Standing::Mentioned))
    }
}

/// The date that an element gives for machines.
fn declared(page: &Outline<'_>, index: Index, zone: &TimeZone) -> Option<Time> {
    let element = &page[index];
    let written = match element.name.as_str() {
        "time" | "relative-time" => element.attribute("datetime"),
        "abbr" if element.is_called(&["published", "date"]) => element.attribute("title"),
        "meta" | "span" if element.node.attr("itemprop").as_deref() == Some("datePublished") => {
            element.attribute("content")
        }
        _ => None,
    };
    date::parse(&written?, zone)
}

fn standing(text: &str, date: &Range<usize>) -> Standing {
    let before: String = text[..date.start].chars().rev().take_while(|c| *c != EDGE).take(CONTEXT).collect();
    let after: String = text[date.end..].chars().take_while(|c| *c != EDGE).take(CONTEXT).collect();
    let after = SUFFIXES.iter().find_map(|suffix| after.strip_prefix(suffix)).unwrap_or(&after);
    let has_words = |side: &str| side.contains(char::is_alphanumeric);
    let follows_word = before.trim_start().starts_with(char::is_alphanumeric);
    let runs_on = after.trim_start().starts_with(char::is_lowercase) || after.starts_with(char::is_alphanumeric);
    match (has_words(&before), has_words(after)) {
        (false, false) => Standing::Alone,
        _ if after.starts_with(char::is_alphanumeric) => Standing::Mentioned,
        (false, true) | (true, false) if !follows_word && !runs_on => Standing::Aside,
        (true, true) if follows_word && runs_on && before.chars().count() == CONTEXT => Standing::Mentioned,
        _ => Standing::Labelled,
    }
}
