//! Comparing text, whatever its case and width.

use unicode_normalization::UnicodeNormalization;

/// The form in which text is compared: NFKC, lower case, and single spaces.
pub fn fold(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().flat_map(char::to_lowercase).map(|letter| if letter == 'ς' { 'σ' } else { letter }).collect()
    };
    lower.split_whitespace().collect::<Vec<_>>().join(" ")
}
