//! A quick split of HTML into tags and text, for the jobs that need no tree.

use memchr::memchr;

/// Elements whose content is not markup.
pub(super) const RAW_TEXT: [&str; 8] = ["script", "style", "title", "iframe", "textarea", "xmp", "noembed", "noframes"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Text,
    Start(&'a str),
    End(&'a str),
    /// A comment or a declaration.
    Hidden,
    /// The content of an element such as `script`.
    Raw,
}

/// The tokens of `html`, each with its source. Names are in the case in which they were written.
pub(super) fn tokens(html: &str) -> impl Iterator<Item = (Token<'_>, &str)> {
    let mut rest = html;
    let mut raw_text = None;
    std::iter::from_fn(move || {
        let (token, length) = match raw_text.take() {
            _ if rest.is_empty() => return None,
            Some(name) => (Token::Raw, raw_text_length(rest, name)),
            None => next(rest),
        };
        let (source, after) = rest.split_at(length);
        if let Token::Start(name) = token {
            raw_text = (is_any(name, &RAW_TEXT) && !source.ends_with("/>")).then_some(name);
        }
        rest = after;
        Some((token, source))
    })
}

/// Whether `name` is one of `names`, in any letter case.
pub(super) fn is_any(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The names and values in a start tag's source. A value has no quotes, and its references are still in it.
pub(super) fn attributes(tag: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_space = |character: char| character.is_ascii_whitespace();
    let inside = tag.strip_suffix('>').unwrap_or(tag);
    let mut rest = inside.find(|character| is_space(character) || character == '/').map_or("", |at| &inside[at..]);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character| is_space(character) || character == '/');
        let first = rest.chars().next()?.len_utf8();
        let end = rest[first..].find(|character| is_space(character) || character == '/' || character == '=');
        let (name, after) = rest.split_at(end.map_or(rest.len(), |end| end + first));
        let value;
        (value, rest) = match after.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start) {
            Some(text) if text.starts_with(['"', '\'']) => {
                text[1..].split_once(char::from(text.as_bytes()[0])).unwrap_or((&text[1..], ""))
            }
            Some(text) => text.split_once(is_space).unwrap_or((text, "")),
            None => ("", after),
        };
        Some((name, value))
    })
}

fn next(html: &str) -> (Token<'_>, usize) {
    let bytes = html.as_bytes();
    let through = |end: &str| html.find(end).map_or(html.len(), |at| at + end.len());
    match bytes {
        [b'<', first, ..] if first.is_ascii_alphabetic() => (Token::Start(name(&html[1..])), tag_length(bytes)),
        [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => (Token::End(name(&html[2..])), tag_length(bytes)),
        [b'<', b'!', b'-', b'-', ..] => (Token::Hidden, through("-->")),
        [b'<', b'!' | b'?', ..] => (Token::Hidden, through(">")),
        _ => (Token::Text, memchr(b'<', &bytes[1..]).map_or(html.len(), |at| at + 1)),
    }
}

fn name(tag: &str) -> &str {
    let end = tag.bytes().position(|byte| byte.is_ascii_whitespace() || byte == b'/' || byte == b'>');
    &tag[..end.unwrap_or(tag.len())]
}

fn tag_length(tag: &[u8]) -> usize {
    let mut at = 0;
    while let Some(found) = memchr::memchr2(b'>', b'=', &tag[at..]) {
        at += found + 1;
        if tag[at - 1] == b'>' {
            return at;
        }
        at = tag.len() - tag[at..].trim_ascii_start().len();
        if let Some(&quote @ (b'"' | b'\'')) = tag.get(at) {
            at = memchr(quote, &tag[at + 1..]).map_or(tag.len(), |length| at + length + 2);
        }
    }
    tag.len()
}

fn raw_text_length(html: &str, element: &str) -> usize {
    let closes = |at: &usize| html.get(at + 2..at + 2 + element.len()).is_some_and(|name| is_any(name, &[element]));
    memchr::memmem::find_iter(html.as_bytes(), "</").find(closes).unwrap_or(html.len())
}
