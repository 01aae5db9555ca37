//! The headline in an element, without the date, category and badges that stand with it.

use std::ops::Range;

use super::dates::{Date, Dates, Standing};
use super::outline::{EDGE, Index, Outline};
use crate::html::collapse;

pub(super) const TITLE_WORDS: &[&str] = &["title", "ttl", "tit", "headline", "heading", "subject"];
#[rustfmt::skip]
const LABEL_WORDS: &[&str] = &[
    "badge", "cat", "cate", "category", "date", "day", "excerpt", "ico", "icon", "label", "meta", "new", "summary", "tag",
    "tags", "time",
];
/// What a link says when it leaves the headline to its neighbours.
#[rustfmt::skip]
const POINTERS: &[&str] = &[
    "read more", "read the", "more", "learn more", "continue reading", "details", "view", "download", "pdf", "permalink",
    "weiterlesen", "mehr", "lire la suite", "en savoir plus", "leer más", "leggi tutto", "подробнее", "читать далее",
    "詳細", "詳しく", "続きを", "もっと", "こちら", "ダウンロード", "阅读全文", "查看详情", "更多",
];
const MAX_CHARACTERS: usize = 300;

/// The headline that this element gives; empty if it has none.
pub(super) fn of(page: &Outline<'_>, dates: &Dates, index: Index, row_date: Option<&Date>) -> String {
    let index = heading(page, index).unwrap_or(index);
    let whole = page[index].text.clone();
    let length = visible(page, whole.clone(), &mut []).chars().count();
    let is_label = |inner: &Index| {
        let text = page.text_of(*inner).trim_matches([' ', EDGE, '!']);
        let is_small = text.chars().count() * 3 < length * 2 || page[*inner].is_called(&["excerpt", "summary"]);
        (page[*inner].is_called(LABEL_WORDS) && is_small) || text == "NEW" || text == "新着"
    };
    let mut left_out: Vec<_> =
        page.subtree(index).skip(1).filter(is_label).map(|inner| page[inner].text.clone()).collect();
    let stands_apart = |date: &&Date| date.standing <= Standing::Alone;
    let own_date = row_date.filter(|date| whole.contains(&date.text.start) && date.text.end <= whole.end);
    let own_date = own_date.or_else(|| dates.best(whole.clone(), &whole).filter(stands_apart));
    left_out.extend(own_date.map(|date| with_brackets(page, date.text.clone())));
    let title = visible(page, whole, &mut left_out);
    if !title.is_empty() {
        return title;
    }
    let described = |inner: Index| page[inner].attribute("alt").or_else(|| page[inner].attribute("title"));
    page.subtree(index).find_map(described).map(|text| collapse(&text)).unwrap_or_default()
}

/// The headline of a row that has no link around its headline alone: the part of it that says most.
pub(super) fn of_row(page: &Outline<'_>, dates: &Dates, row: Index, row_date: Option<&Date>) -> String {
    let whole = of(page, dates, row, row_date);
    let mut holder = row;
    while page
        .subtree(holder)
        .nth(1)
        .is_some_and(|only| page[only].end == page[holder].end && page[only].is(&["div", "td"]))
    {
        holder += 1;
    }
    let parts = page
        .subtree(holder)
        .filter(|inner| page[*inner].parent == Some(holder) && page[*inner].is(&["td", "dd", "div", "p", "span"]));
    let longest = parts.map(|part| of(page, dates, part, row_date)).max_by_key(|text| width(text));
    let says_most = |text: &String| {
        heading(page, row).is_none() && whole.contains(text.as_str()) && width(text) * 2 > width(&whole)
    };
    longest.filter(says_most).unwrap_or(whole)
}

/// The heading within an element, if it has one with text.
pub(super) fn heading(page: &Outline<'_>, index: Index) -> Option<Index> {
    let with_text = || page.subtree(index).skip(1).filter(|inner| page.text_of(*inner).contains(char::is_alphanumeric));
    with_text().find(|inner| page[*inner].is_heading()).or_else(|| {
        let called = || with_text().filter(|inner| page[*inner].is_called(TITLE_WORDS));
        // Some sites call a row's category its subject.
        called().find(|inner| !page[*inner].is_called(&["subject"])).or_else(|| called().next())
    })
}

/// Whether the text only points at an article, as "Read more" does.
pub(super) fn is_pointer(title: &str) -> bool {
    let text = title.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let says = |pointer: &&str| match text.strip_prefix(pointer) {
        Some(rest) if pointer.contains(' ') || !pointer.is_ascii() => width(rest) <= 14,
        Some(rest) => rest.chars().filter(|c| c.is_alphabetic()).count() <= 2 && !rest.starts_with(char::is_alphabetic),
        None => false,
    };
    let unit = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_size = unit.len() < text.len() && ["kb", "mb", "kib", "mib", "ｋｂ", "ｍｂ"].contains(&unit);
    text.is_empty() || is_size || POINTERS.iter().any(says)
}

/// A length that means the same in every script: an ideograph says as much as two or three letters.
pub(super) fn width(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{2e80}' { 5 } else { 2 }).sum::<usize>() / 2
}

/// The text in `whole` as one line, without the ranges that are `left_out`.
pub(super) fn visible(page: &Outline<'_>, whole: Range<usize>, left_out: &mut [Range<usize>]) -> String {
    left_out.sort_by_key(|range| range.start);
    let (mut text, mut from) = (String::new(), whole.start);
    for range in left_out.iter().chain([&(whole.end..whole.end)]) {
        text.extend(
            page.text[from..range.start.clamp(from, whole.end)].chars().filter(|c| *c != EDGE).take(MAX_CHARACTERS * 2),
        );
        text.push(' ');
        from = range.end.clamp(from, whole.end);
    }
    let line = collapse(&text);
    let line = if left_out.is_empty() {
        &line
    } else {
        line.trim_matches([' ', '\u{3000}', '-', '–', '—', '|', ':', '：', '·'])
    };
    match line.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

fn with_brackets(page: &Outline<'_>, part: Range<usize>) -> Range<usize> {
    let (before, after) = (&page.text[..part.start], &page.text[part.end..]);
    let pairs = [("(", ")"), ("[", "]"), ("（", "）"), ("【", "】")];
    let pair = pairs.iter().find(|(open, close)| before.ends_with(open) && after.starts_with(close));
    pair.map_or(part.clone(), |(open, close)| part.start - open.len()..part.end + close.len())
}
