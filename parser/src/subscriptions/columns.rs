//! Which columns of a table hold the addresses, the names and the tags.

use std::cmp::Reverse;
use std::collections::HashSet;

use shinchaku_shared::address;

/// The words of headings, in lower case. Those in Latin letters count as whole words, and the others anywhere.
const FEED: &[&str] = &["feed", "feeds", "rss", "atom", "xmlurl", "feedurl", "フィード"];
const ADDRESS: &[&str] = &["url", "urls", "uri", "link", "address", "アドレス", "リンク"];
const NEWS: &[&str] = &["news", "newsroom", "press", "ニュース", "リリース", "お知らせ", "新着", "報道"];
const NAME: &[&str] = &["name", "title", "text", "名", "タイトル"];
const TAGS: &[&str] = &[
    "tag",
    "tags",
    "category",
    "categories",
    "folder",
    "folders",
    "group",
    "label",
    "labels",
    "タグ",
    "カテゴリ",
    "分類",
    "業種",
    "業界",
    "区分",
    "フォルダ",
];
const NOTES: &[&str] = &["note", "notes", "comment", "comments", "description", "memo", "備考", "メモ", "説明"];
/// Longer cells are notes.
const LONGEST_TAGS: usize = 80;

pub(super) struct Columns {
    pub address: Option<usize>,
    /// Whether a heading says so. Addresses in other columns, such as that of a site's front page, are then left out.
    pub is_address_named: bool,
    pub name: Option<usize>,
    pub tags: Vec<usize>,
}

impl Columns {
    /// Goes by the heading where its words are known, and else by what the rows hold.
    pub(super) fn new(heading: Option<&[String]>, rows: &[Vec<String>]) -> Columns {
        let all = 0..rows.iter().map(Vec::len).max().unwrap_or_default();
        let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column)).filter(|cell| !cell.is_empty());
        let count = |column, test: &dyn Fn(&str) -> bool| cells(column).filter(|cell| test(cell)).count();
        let is_headed =
            |column: usize, words| heading.and_then(|row| row.get(column)).is_some_and(|it| has_word(it, words));

        let with_scheme = |column| count(column, &|cell| cell.contains("://"));
        let address = all
            .clone()
            .filter(|column| with_scheme(*column) + count(*column, &is_bare_address) > 0)
            .max_by_key(|&column| {
                let is_named = !is_headed(column, NAME) && (is_headed(column, FEED) || is_headed(column, ADDRESS));
                let likeness =
                    (with_scheme(column), count(column, &|cell| cell.contains('/')), count(column, &is_bare_address));
                (is_named, is_headed(column, FEED), is_headed(column, NEWS), likeness, Reverse(column))
            });
        let is_address_named = address.is_some_and(|column| is_headed(column, FEED) || is_headed(column, ADDRESS));

        let is_words = |cell: &str| cell.contains(char::is_alphabetic) && !cell.contains("://");
        let mut texts: Vec<usize> = all.filter(|column| Some(*column) != address).collect();
        let mut tags: Vec<usize> = texts.extract_if(.., |column| is_headed(*column, TAGS)).collect();
        texts.retain(|column| {
            is_headed(*column, NAME)
                || !is_headed(*column, NOTES) && 2 * count(*column, &is_words) > cells(*column).count()
        });
        // Names differ from row to row. Tags repeat, come in lists, and are mostly short and in lower case.
        let name = texts.iter().copied().max_by_key(|&column| {
            let distinct = cells(column).collect::<HashSet<_>>().len();
            let like_tags = count(column, &|cell| cell.contains([';', '|']) || cell.starts_with(char::is_lowercase));
            let like_notes = count(column, &|cell| cell.chars().count() > LONGEST_TAGS);
            (
                is_headed(column, NAME),
                distinct.saturating_sub(like_tags + like_notes),
                Reverse(like_tags),
                Reverse(column),
            )
        });
        texts.retain(|column| Some(*column) != name && cells(*column).all(|cell| cell.chars().count() <= LONGEST_TAGS));
        if heading.is_none() && texts.len() == 1 {
            tags = texts;
        }
        Columns { address, is_address_named, name, tags }
    }
}

/// Whether a line or a cell is a heading over addresses, such as `Feed URL`.
pub(super) fn names_addresses(text: &str) -> bool {
    !text.contains('/') && (has_word(text, ADDRESS) || has_word(text, FEED))
}

/// As [`names_addresses`], but not for a sentence that only mentions them.
pub(super) fn is_address_heading(cell: &str) -> bool {
    names_addresses(cell) && cell.split_whitespace().count() <= 3 && !cell.contains([',', ';', '\t'])
}

/// Whether a cell is an address that was typed without its scheme. A number or a date with points in it is not.
pub(super) fn is_bare_address(cell: &str) -> bool {
    let host = cell.split(['/', ':']).next().unwrap_or_default();
    let ends_in_name =
        host.rsplit('.').next().is_some_and(|last| last.len() > 1 && last.starts_with(char::is_alphabetic));
    (ends_in_name || cell.contains('/')) && address::parse(cell).is_ok()
}

fn has_word(heading: &str, words: &[&str]) -> bool {
    let heading = heading.to_lowercase();
    let has = |word: &&str| match word.is_ascii() {
        true => heading.split(|letter: char| !letter.is_ascii_alphabetic()).any(|found| found == *word),
        false => heading.contains(word),
    };
    words.iter().any(has)
}
