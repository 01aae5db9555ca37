//! Entries as CSV that a spreadsheet opens as it is.

use shinchaku_parser::plain_text;
use shinchaku_records::Entry;
use shinchaku_shared::time::{self, Time};

/// Excel holds 32,767 UTF-16 units in a cell, and breaks the row at more.
const LONGEST_CELL: usize = 16_000;

/// The start of the file. Without the byte order mark, Excel would read Japanese in the system's own encoding.
pub fn header() -> Vec<u8> {
    let zone = time::local_zone_name();
    let [published, first_seen] = ["published", "first_seen"].map(|name| format!("{name} ({zone})"));
    let names = ["title", "link", "source", &published, &first_seen, "authors", "summary"];
    ["\u{feff}".as_bytes(), &record(names.map(str::to_owned))].concat()
}

pub fn row(entry: &Entry) -> Vec<u8> {
    let time = |time: Time| time.local().strftime("%Y-%m-%d %H:%M:%S").to_string();
    let summary = entry.summary.as_deref().or(entry.content.as_deref()).map(plain_text);
    record([
        text(entry.title.as_deref()),
        text(entry.link.as_deref()),
        text(entry.source_name.as_deref()),
        entry.published.or(entry.updated).map(time).unwrap_or_default(),
        time(entry.first_seen),
        text(Some(&entry.authors.join(", "))),
        text(summary.as_deref()),
    ])
}

/// A cell that stays text: an apostrophe stands before whatever a spreadsheet would take for a formula.
fn text(given: Option<&str>) -> String {
    let spaced = |character: char| if character.is_control() { ' ' } else { character };
    let cell: String = given.unwrap_or_default().chars().take(LONGEST_CELL).map(spaced).collect();
    let cell = cell.trim();
    if cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        format!("'{cell}")
    } else {
        cell.to_owned()
    }
}

/// Every cell is quoted, so that a spreadsheet which splits at semicolons too cannot begin a cell within a title.
fn record(cells: [String; 7]) -> Vec<u8> {
    let mut builder = csv::WriterBuilder::new();
    let mut writer = builder.terminator(csv::Terminator::CRLF).quote_style(csv::QuoteStyle::Always).from_writer(vec![]);
    writer.write_record(cells).ok().and_then(|()| writer.into_inner().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_stays_text_and_japanese_is_marked_as_utf8() {
        let entry = Entry {
            title: Some("\t=HYPERLINK(\"x\"),洗剤".into()),
            source_name: Some("＋みなと".into()),
            summary: Some("<p>@home</p>".into()),
            ..Entry::default()
        };
        let expected = r#""'=HYPERLINK(""x""),洗剤","","'＋みなと","","1970-01-01 00:00:00","","'@home""#;
        assert_eq!(String::from_utf8(row(&entry)).unwrap(), format!("{expected}\r\n"));
        assert!(header().starts_with(b"\xef\xbb\xbf\"title\",\"link\",\"source\",\"published (UTC)\""));
    }
}
