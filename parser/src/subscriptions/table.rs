//! A list that comes from a spreadsheet: addresses, names and tags in cells.

use shinchaku_shared::address;

use super::List;
use super::columns::{self, Columns};
use super::text::{ADDRESS, addresses, is_remark};
use crate::item::line;

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];
const TAG_SEPARATORS: [char; 5] = [',', ';', '|', '、', '，'];
/// How many rows decide the separator and the meaning of the columns.
const SAMPLE_ROWS: usize = 200;
/// Cells beyond these are not looked at.
const MAX_COLUMNS: usize = 256;

/// What parts the cells of these lines. `None` if they are no table. Addresses and names may hold the same characters,
/// so one counts only where the heading or the rows show that it parts cells.
pub(super) fn separator<'a>(lines: impl Iterator<Item = &'a str>) -> Option<char> {
    let sample: Vec<&str> = lines.take(SAMPLE_ROWS).collect();
    let rows: Vec<&str> = sample.iter().copied().filter(|line| has_address(line.split(SEPARATORS))).collect();
    let above = sample.iter().take_while(|line| !has_address(line.split(SEPARATORS)));
    let is_heading =
        |line: &str, separator| line.contains(separator) && line.split(separator).any(columns::is_address_heading);
    if let Some(separator) = above.filter_map(|line| SEPARATORS.into_iter().find(|it| is_heading(line, *it))).last() {
        return Some(separator);
    }
    let count = |test: &dyn Fn(&str) -> bool| rows.iter().filter(|row| test(row)).count();
    let plain = |separator: char| count(&|row| plainly_parts(row, separator));
    let best = SEPARATORS.into_iter().rev().max_by_key(|separator| plain(*separator));
    best.filter(|best| plain(*best) > 0 && 2 * plain(*best) >= rows.len()).or_else(|| {
        SEPARATORS.into_iter().find(|separator| {
            let before_query = |row: &str| row.split('?').next().is_some_and(|start| start.contains(*separator));
            rows.len() > 1 && count(&|row| row.contains(*separator)) == rows.len() && count(&before_query) > 0
                || *separator == '\t' && count(&|row| row.trim().contains('\t')) > 0
        })
    })
}

/// Whether the separator stands beside a row's address in a way that cannot be part of the address.
fn plainly_parts(row: &str, separator: char) -> bool {
    let Some(address) = ADDRESS.find(row) else { return false };
    let before = row[..address.start()].trim_end_matches([' ', '"']);
    let (within, after) = row[address.start()..].split_once(separator).unwrap_or((" ?", ""));
    let next_cell = after.split(separator).next().unwrap_or_default();
    let is_words = next_cell.starts_with([' ', '"'])
        || !next_cell.is_ascii()
        || next_cell.starts_with(char::is_uppercase) && next_cell.contains(' ');
    let ends_address = !within.trim_end().contains(' ') && (separator == '\t' || within.ends_with('"') || is_words);
    before.ends_with(separator) || ends_address
}

fn has_address<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    cells.any(|cell| cell.contains("://") || columns::is_bare_address(cell.trim().trim_matches('"')))
}

pub(super) fn read(text: &str, separator: char, list: &mut List) {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(u8::try_from(separator).unwrap_or(b','));
    // A quote that is never closed would make one cell of the rest of the file.
    reader.quoting(text.matches('"').count().is_multiple_of(2));
    let records = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let mut rows =
        records.map(|record| record.iter().take(MAX_COLUMNS).map(cell).collect::<Vec<_>>()).filter(|row| is_row(row));
    let mut sample: Vec<Vec<String>> = rows.by_ref().take(SAMPLE_ROWS).collect();
    let first = sample.iter().position(|row| has_address(row.iter().map(String::as_str))).unwrap_or_default();
    // Above the first address there may be a title, notes and the heading.
    let above: Vec<_> = sample.drain(..first).collect();
    let heading = above.iter().rposition(|row| {
        row.iter().filter(|cell| !cell.is_empty()).count() > 1
            && row.iter().any(|cell| columns::is_address_heading(cell))
    });
    let columns = Columns::new(heading.map(|at| &above[at][..]), &sample);
    let below_heading = heading.map_or(&[][..], |at| &above[at + 1..]).iter().cloned();
    for row in below_heading.chain(sample).chain(rows).filter(|row| heading.is_none_or(|at| *row != above[at])) {
        add(&row, &columns, list);
    }
}

fn cell(written: &str) -> String {
    let text = written.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).to_owned()
}

/// A name or a heading may begin with `#`, as `#1 News` does, but then no space or address follows it.
fn is_row(row: &[String]) -> bool {
    let first = row.first().map_or("", String::as_str);
    let is_cell = row.len() > 1 && first.starts_with('#') && !first.starts_with("# ") && !first.contains("://");
    (is_cell || !is_remark(first)) && row.iter().any(|cell| cell.contains(char::is_alphanumeric))
}

fn add(row: &[String], columns: &Columns, list: &mut List) {
    let at = |column: Option<usize>| column.and_then(|column| row.get(column)).map_or("", String::as_str);
    let written = at(columns.address);
    let mut found = if columns.is_address_named { addresses(written) } else { Vec::new() };
    if found.is_empty() && !written.contains("://") && address::parse(written).is_ok() {
        found.push(written.to_owned());
    }
    if found.is_empty() {
        found = row.iter().flat_map(|cell| addresses(cell)).collect();
    }
    if found.is_empty() && written.is_empty() {
        return list.reject(row.join(" ").trim(), "the row has no address");
    }
    let name = line(at(columns.name)).filter(|name| !name.contains("://"));
    let tags: Vec<_> =
        columns.tags.iter().flat_map(|column| at(Some(*column)).split(TAG_SEPARATORS)).filter_map(line).collect();
    for address in if found.is_empty() { vec![written.to_owned()] } else { found } {
        if let Some(subscription) = list.add(&address) {
            subscription.name = subscription.name.take().or(name.clone());
            subscription.add_tags(tags.iter().cloned());
        }
    }
}
