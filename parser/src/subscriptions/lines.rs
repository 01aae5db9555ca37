//! A list of URLs, one a line: bare, or among other words.

use shinchaku_shared::address;

use super::text::{addresses, is_remark, trim};
use super::{List, columns, table};

pub(super) fn read(text: &str, list: &mut List) {
    if let Some(separator) = table::separator(rows(text)) {
        return table::read(text, separator, list);
    }
    let heading = rows(text).take_while(|line| !line.contains('.')).position(columns::names_addresses);
    for line in rows(text).skip(heading.map_or(0, |heading| heading + 1)) {
        let found = addresses(line);
        if found.is_empty() {
            let bare = line.split(" #").next().unwrap_or_default().trim_start_matches(['-', '*', '•', ' ']);
            let bare = trim(bare.trim().trim_matches(['"', '\'']));
            list.add(if address::parse(bare).is_ok() { bare } else { line });
        }
        for address in found {
            list.add(&address);
        }
    }
}

/// The lines that are neither blank nor remarks.
fn rows(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').trim_matches(' '));
    lines.filter(|line| !is_remark(line) && line.contains(char::is_alphanumeric))
}
