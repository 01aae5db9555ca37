//! Addresses and remarks within a line or a cell.

use std::sync::LazyLock;

use regex::Regex;

pub(super) static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)(?-u:\b)(?:feed:)?(?:https?|feed)://[^\s"<>“”、，]+"#).expect("the pattern is valid")
});
/// A separator that another address follows.
static BETWEEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)[,;|]((?:https?|feed)://)").expect("the pattern is valid"));

pub(super) fn is_remark(line: &str) -> bool {
    ["#", "```", "sep="].iter().any(|start| line.trim_start().starts_with(start))
}

/// The addresses with a scheme that stand in some text.
pub(super) fn addresses(text: &str) -> Vec<String> {
    ADDRESS.find_iter(&BETWEEN.replace_all(text, " $1")).map(|found| trim(found.as_str()).to_owned()).collect()
}

/// An address without the punctuation that follows it.
pub(super) fn trim(address: &str) -> &str {
    let address = address.trim_end_matches([',', ';', '|', '\'']);
    if address.contains('(') { address } else { address.trim_end_matches(')') }
}
