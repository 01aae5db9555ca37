//! A list of URLs, one a line: bare, among other words, or in the cells of a table.

use std::sync::LazyLock;

use regex::Regex;
use shinchaku_shared::address;

use super::List;

const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(?-u:\b)(?:feed:)?(?:https?|feed)://[^\s"<>“”、，]+"#).expect("the pattern is valid")
});
/// A separator that another address follows.
static BETWEEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)[,;|]((?:https?|feed)://)").expect("the pattern is valid"));

pub(super) fn read(text: &str, list: &mut List) {
    let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').trim());
    let is_remark = |line: &str| line.starts_with('#') || line.starts_with("```") || line.starts_with("sep=");
    let lines: Vec<_> = lines.filter(|line| !is_remark(line) && line.contains(char::is_alphanumeric)).collect();
    let heading = lines.iter().take_while(|line| !line.contains('.')).position(|line| is_heading(line));
    let rows = &lines[heading.map_or(0, |heading| heading + 1)..];
    // Addresses may hold these characters too, so they part cells only if the heading or every row has them.
    let separator = SEPARATORS.into_iter().find(|separator| {
        let before_query = |row: &&str| row.split('?').next().is_some_and(|start| start.contains(*separator));
        heading.map_or(rows.len() > 1 && rows.iter().all(before_query), |heading| lines[heading].contains(*separator))
    });
    for &line in rows {
        let spaced = BETWEEN.replace_all(line, " $1");
        let spaced = separator.map_or(spaced.to_string(), |separator| outside_quotes(&spaced, separator));
        let mut found = ADDRESS.find_iter(&spaced).map(|found| trim(found.as_str())).peekable();
        if found.peek().is_some() {
            for address in found {
                list.add(address);
            }
            continue;
        }
        let bare = spaced.split(" #").next().unwrap_or_default().trim_start_matches(['-', '*', '•', ' ']);
        let mut cells = bare.split('\t').map(|cell| trim(cell.trim().trim_matches(['"', '\''])));
        list.add(cells.find(|cell| address::parse(cell).is_ok()).unwrap_or(line));
    }
}

/// Whether a line names the columns, as in `Title,Feed URL`.
fn is_heading(line: &str) -> bool {
    let names_addresses = |word: &str| ["url", "urls", "xmlurl", "link", "feed", "feeds", "address"].contains(&word);
    !line.contains('/') && line.to_lowercase().split(|c: char| !c.is_alphabetic()).any(names_addresses)
}

/// `line` with a tab for each `separator` that is not within quotes.
fn outside_quotes(line: &str, separator: char) -> String {
    let mut quoted = false;
    let replace = |character| {
        quoted ^= character == '"';
        if character == separator && !quoted { '\t' } else { character }
    };
    line.chars().map(replace).collect()
}

/// An address without the punctuation that follows it.
fn trim(address: &str) -> &str {
    let address = address.trim_end_matches([',', ';', '|', '\'']);
    if address.contains('(') { address } else { address.trim_end_matches(')') }
}
