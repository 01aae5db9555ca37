//! JSON written by templates, made fit for a strict parser.

use std::fmt::Write;

use shinchaku_shared::outcome::Failure;

use crate::warnings::Warnings;
use crate::{Input, refusal, xml};

/// serde_json refuses what lies much deeper than this. No field of a feed does, so it is replaced by `null`.
const KEPT_DEPTH: usize = 100;

pub(super) struct Repaired {
    pub json: String,
    /// Whether the brackets that close the list of items and the feed had to be added.
    pub unclosed: bool,
}

/// Mends the object that `text` starts with.
pub(super) fn repair(text: &str, input: Input<'_>, warnings: &mut Warnings) -> Result<Repaired, Failure> {
    let mut json = String::with_capacity(text.len());
    let mut closers = Vec::new();
    let (mut kept_length, mut items, max_nesting) = (0, 0, input.max_nesting);
    let mut rest = text;
    while let Some(at) = rest.find(['"', '{', '[', '}', ']']) {
        let (before, mark) = (&rest[..at], char::from(rest.as_bytes()[at]));
        rest = &rest[at + 1..];
        match before.trim_end().strip_suffix(',').filter(|_| matches!(mark, '}' | ']')) {
            Some(before) => {
                warnings.add("commas before a closing bracket were ignored");
                json.push_str(before);
            }
            None => json.push_str(before),
        }
        json.push(mark);
        match mark {
            '"' => rest = copy_string(rest, &mut json, warnings).ok_or_else(|| refusal::cut_off("inside a value"))?,
            '{' | '[' if closers.len() >= max_nesting => return Err(refusal::too_deep(max_nesting)),
            '{' | '[' => {
                // The tree that is built from this is many times its size. The margin is for lists besides `items`.
                if closers == ['}', ']'] {
                    input.check_room(items / 2)?;
                    items += 1;
                }
                if closers.len() == KEPT_DEPTH {
                    kept_length = json.len() - 1;
                }
                closers.push(if mark == '{' { '}' } else { ']' });
            }
            _ => {
                closers.pop();
                if closers.len() == KEPT_DEPTH {
                    json.replace_range(kept_length.., "null");
                } else if closers.is_empty() {
                    if !rest.trim().is_empty() {
                        warnings.add(xml::OUTPUT_AFTER);
                    }
                    return Ok(Repaired { json, unclosed: false });
                }
            }
        }
    }
    if !rest.trim().is_empty()
        || !matches!((&closers[..], json.chars().next_back()), (['}', ']'], Some('}')) | (['}'], Some(']')))
    {
        return Err(refusal::cut_off("inside or before an item"));
    }
    warnings.add("the document lacks its closing brackets, so it may have been cut off");
    json.extend(closers.iter().rev());
    Ok(Repaired { json, unclosed: true })
}

/// Copies a string from after its opening quote, and returns what follows it. `None` if it has no end.
fn copy_string<'a>(mut rest: &'a str, json: &mut String, warnings: &mut Warnings) -> Option<&'a str> {
    loop {
        let at = rest.bytes().position(|byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
        json.push_str(&rest[..at]);
        rest = &rest[at..];
        let kept = match rest.as_bytes() {
            [b'"', ..] => {
                json.push('"');
                return Some(&rest[1..]);
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', ..] => match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
                (Some(0xd800..0xe000), _) => {
                    warnings.add("halves of characters were replaced");
                    json.push(char::REPLACEMENT_CHARACTER);
                    rest = &rest[6..];
                    continue;
                }
                (Some(_), _) => 6,
                (None, _) => 0,
            },
            _ => 0,
        };
        if kept == 0 {
            warnings.add("characters that were not escaped were kept as written");
            write!(json, "\\u{:04x}", rest.as_bytes()[0]).ok()?;
        }
        json.push_str(&rest[..kept]);
        rest = &rest[kept.max(1)..];
    }
}

/// The UTF-16 unit of the `\u` escape that `text` starts with.
fn unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4).filter(|digits| !digits.starts_with('+'))?;
    u16::from_str_radix(digits, 16).ok()
}
