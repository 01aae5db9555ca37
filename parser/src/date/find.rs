//! Dates within running text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::months;

/// `D` is a digit, `_` a space or a control character that marks the edge of an element.
const SHAPES: &str = r"(?x)
    (?:   (?: (?:令和|平成|昭和) _* (?:D{1,2}|元) | D{4} ) _* [年년] _* D{1,2} _* [月월] _* D{1,2} _* [日일]
        | (?: D{4} | [RH] D{1,2} ) _* [-./．／－] _* D{1,2} _* [-./．／－] _* D{1,2}
        | 1[0-2]D [-./] D{2} [-./] D{2}
        | D{1,2} [-./] \x20? D{1,2} [-./] \x20? D{2} (?:D{2})?
        | D{1,2} (?:st|nd|rd|th|er|\.)? [-/_]+ (?:de\x20|of\x20)? (?<after>L{3,13}) [-/.,_]+ (?:de\x20)? D{4}
        | (?<before>L{3,13}) [._]+ D{1,2} _* (?:st|nd|rd|th)? [,_]+ D{4}
        | D{4} \x01 _* D{1,2} [./] D{1,2}
        | (?: D{1,2} 月 D{1,2} 日 | D{1,2} \x20 (?:minute|hour|day|week|month)s? \x20 ago | D{1,2} \x20? (?:分|時間|日|週間|[かヶ]月|分[钟鐘]|小[时時]|天)前
            | D{1,2} (?:분|시간|일) \x20? 전 )
    )
    (?: _* [(（] (?:[月火水木金土日](?:曜日?)?|[A-Z][a-z]{2}) [)）] )?
    (?: (?:[,T_]|at\x20)* (?:午前|午後)? D{1,2} (?: [:：] D{2} (?: : D{2} )? | 時 D{1,2} 分 )
        (?: \x20? [AaPp] \.? [Mm] (?-u:\b) )? (?: Z | [+] D{2} :? D{2} | \x20 (?:UTC|GMT|[A-Z]{1,2}[SDE]T) (?-u:\b) )? )?";

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = (SHAPES.replace("[SDE]", "[S\\x44E]").replace('D', "[0-9０-９]"))
        .replace('_', r"[\x01\x20]")
        .replace('L', "[A-Za-zÀ-žΆ-ώА-ї]");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Where `text` has something in the shape of a date, in order. Some, such as "3 days ago", cannot be parsed.
pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let (mut dates, mut from) = (Vec::new(), 0);
    while let Some(found) = DATE.captures_at(text, from) {
        let range = found.get_match().range();
        let word = found.name("before").or(found.name("after"));
        let has_month = word.is_none_or(|word| months::number(&word.as_str().to_lowercase()).is_some());
        let is_whole =
            !text[..range.start].ends_with(char::is_numeric) && !text[range.end..].starts_with(char::is_numeric);
        if has_month && is_whole {
            from = range.end;
            dates.push(range);
        } else {
            from = text.ceil_char_boundary(range.start + 1);
        }
    }
    dates
}
