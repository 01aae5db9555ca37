//! Text that is safe to put on a terminal, and that takes a known number of its cells.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would act on the character, or reorder the line for it, rather than show it.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, without control or bidirectional characters.
pub(crate) fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let shown = |character: char| match is_active(character) {
        true => character.is_whitespace().then_some(' '),
        false => Some(character),
    };
    Cow::Owned(text.chars().filter_map(shown).collect())
}

/// Compact JSON of the same value, in which the characters that a terminal acts on are escaped.
pub(crate) fn clean_json(json: &str) -> Cow<'_, str> {
    // Every active character that JSON leaves unescaped starts with one of these bytes.
    if !json.bytes().any(|byte| matches!(byte, 0x7f | 0xc2 | 0xd8 | 0xe2)) {
        return Cow::Borrowed(json);
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character >= '\u{7f}' && is_active(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// The text, cut with an ellipsis if it takes more than `width` cells.
pub(crate) fn fit(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut room = width.saturating_sub(1);
    let fits = |character: &char| room.checked_sub(character.width().unwrap_or(0)).map(|left| room = left).is_some();
    let mut start: String = text.chars().take_while(fits).collect();
    // A sequence such as an emoji can be wider than the sum of its characters.
    while !start.is_empty() && start.width() >= width {
        start.pop();
    }
    Cow::Owned(start + "…")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_bidirectional_characters_never_reach_the_terminal() {
        assert_eq!(clean("a\x1b[2Jb\u{9b}c\u{202e}d\x07\ne\u{2066}"), "a[2Jbcd e");
    }

    #[test]
    fn json_keeps_its_value_while_active_characters_are_escaped() {
        let title = "a\x1b\x7f\u{9b}\u{61c}\u{202e}新着…";
        let json = serde_json::to_string(title).unwrap();
        let safe = clean_json(&json);
        assert!(!safe.contains(is_active), "{safe:?}");
        assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), title);
    }

    #[test]
    fn wide_text_is_cut_between_characters() {
        assert_eq!(fit("新着情報", 8), "新着情報");
        assert_eq!(fit("新着情報", 6), "新着…");
        assert_eq!(fit("news", 3), "ne…");
    }
}
