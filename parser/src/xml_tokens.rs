//! XML split into tags and text. Nothing here fails: what is not markup is text.

use memchr::{memchr, memmem};
use quick_xml::events::attributes::Attributes;
use quick_xml::parser::{ElementParser, Parser};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tag<'a> {
    /// With its prefix.
    pub name: &'a str,
    attributes: &'a str,
    pub self_closed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Start(Tag<'a>),
    End(&'a str),
    /// With its references still in it.
    Text(&'a str),
    CData(&'a str),
    Doctype(&'a str),
    /// A comment or a processing instruction.
    Aside,
    /// Markup that the document ends in the middle of.
    Cut(&'a str),
}

pub(crate) struct Tokens<'a> {
    text: &'a str,
    pub(crate) at: usize,
    /// How many more bytes may be read a second time in order to mend something. This keeps the time linear.
    pub(crate) patience: usize,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Tokens { text, at: 0, patience: text.len().saturating_mul(8) }
    }

    /// The text from `start` to where the next token begins.
    pub(crate) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    fn read(&mut self, rest: &'a str) -> Option<(Token<'a>, usize)> {
        let bytes = rest.as_bytes();
        let find = |end: &str| memmem::find(bytes, end.as_bytes());
        let starts_name = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
        match bytes {
            [b'<', first, ..] if starts_name(first) => self.start_tag(rest),
            [b'<', b'/', first, ..] if starts_name(first) => {
                let end = 1 + memchr::memchr2(b'>', b'<', &bytes[1..])?;
                Some(if bytes[end] == b'>' { (Token::End(name(&rest[2..end])), end + 1) } else { text(rest) })
            }
            [b'<'] | [b'<', b'/'] => None,
            [b'<', b'!', b'-', b'-', ..] => Some((Token::Aside, find("-->")? + 3)),
            [b'<', b'?', first, ..] if starts_name(first) => Some((Token::Aside, find(">")? + 1)),
            [b'<', b'!', ..] if starts_with(rest, "<![CDATA[") => {
                find("]]>").map(|end| (Token::CData(&rest[9..end]), end + 3))
            }
            [b'<', b'!', ..] if starts_with(rest, "<!DOCTYPE") => {
                doctype_length(rest).map(|length| (Token::Doctype(&rest[..length]), length))
            }
            _ => Some(text(rest)),
        }
    }

    fn start_tag(&mut self, rest: &'a str) -> Option<(Token<'a>, usize)> {
        let bytes = rest.as_bytes();
        let next_tag = memchr(b'<', &bytes[1..]).map_or(bytes.len(), |at| at + 1);
        let end = ElementParser::default()
            .feed(&bytes[..next_tag])
            .or_else(|| self.end_past_markup_in_attributes(rest))
            .or_else(|| memchr(b'>', &bytes[..next_tag]));
        let Some(end) = end else { return (next_tag < bytes.len()).then(|| text(rest)) };
        let self_closed = bytes[end - 1] == b'/';
        let inside = &rest[1..end - usize::from(self_closed)];
        let name = name(inside);
        // `<me@example.com>` and `<http://example.com>` are text.
        if name.bytes().any(|byte| byte.is_ascii_punctuation() && !b":_-.".contains(&byte)) {
            return Some(text(rest));
        }
        Some((Token::Start(Tag { name, attributes: &inside[name.len()..], self_closed }), end + 1))
    }

    /// The end of a tag that has a `<` in a value, unless it is more likely that a quote is missing.
    fn end_past_markup_in_attributes(&mut self, rest: &str) -> Option<usize> {
        let window = &rest.as_bytes()[..rest.len().min(self.patience)];
        let end = ElementParser::default().feed(window);
        self.patience -= end.unwrap_or(window.len());
        let end = end?;
        let inside = rest[1..end].trim_end_matches('/');
        let name = name(inside);
        let well_formed = Attributes::new(inside, name.len()).with_checks(false).all(|found| found.is_ok());
        let one_line_of_its_own = || {
            let ends_well = rest[..end].ends_with('/') && inside.trim_end().ends_with('"');
            ends_well && !inside.contains('\n') && !inside.contains(&rest[..=name.len()])
        };
        (well_formed || one_line_of_its_own()).then_some(end)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let rest = Some(&self.text[self.at..]).filter(|rest| !rest.is_empty())?;
        let (token, length) = self.read(rest).unwrap_or((Token::Cut(rest), rest.len()));
        self.at += length;
        Some(token)
    }
}

impl<'a> Tag<'a> {
    pub(crate) fn local_name(&self) -> &'a str {
        local(self.name)
    }

    /// Empty if there is none.
    pub(crate) fn prefix(&self) -> &'a str {
        &self.name[..(self.name.len() - self.local_name().len()).saturating_sub(1)]
    }

    /// Whether this is the local name, in any letter case.
    pub(crate) fn is(&self, name: &str) -> bool {
        self.local_name().eq_ignore_ascii_case(name)
    }

    pub(crate) fn attributes_source(&self) -> &'a str {
        self.attributes
    }

    /// Names, and values with their references still in them. Quotes may be missing, or stand within a value.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut rest = self.attributes;
        std::iter::from_fn(move || {
            let (name, after) = rest.split_once('=')?;
            let value;
            (value, rest) = split_value(after.trim_ascii_start());
            Some((name.split_ascii_whitespace().next_back().unwrap_or_default(), value))
        })
    }
}

fn split_value(text: &str) -> (&str, &str) {
    let Some(&quote @ (b'"' | b'\'')) = text.as_bytes().first() else {
        return text.split_at(text.find(|character: char| character.is_ascii_whitespace()).unwrap_or(text.len()));
    };
    let text = &text[1..];
    let in_name = |character: char| character.is_alphanumeric() || ":_-.".contains(character);
    let ends_value = |at: &usize| {
        let after = text[at + 1..].trim_ascii_start();
        let name_ends = after.find(|character: char| !in_name(character) && !character.is_whitespace());
        name_ends.is_none_or(|end| end > 0 && after[end..].trim_ascii_start().starts_with('='))
    };
    let quotes = || memchr::memchr_iter(quote, text.as_bytes());
    quotes()
        .find(ends_value)
        .or_else(|| quotes().next_back())
        .map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}

pub(crate) fn local(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

fn name(inside: &str) -> &str {
    &inside[..inside.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(inside.len())]
}

fn text(rest: &str) -> (Token<'_>, usize) {
    let end = memchr(b'<', &rest.as_bytes()[1..]).map_or(rest.len(), |at| at + 1);
    (Token::Text(&rest[..end]), end)
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

fn doctype_length(rest: &str) -> Option<usize> {
    let first = rest.find(['>', '['])?;
    if rest.as_bytes()[first] == b'>' {
        return Some(first + 1);
    }
    rest.match_indices(']')
        .find_map(|(at, _)| rest[at + 1..].trim_ascii_start().strip_prefix('>').map(|after| rest.len() - after.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attributes(tag: &str) -> Vec<(&str, &str)> {
        match Tokens::new(tag).next() {
            Some(Token::Start(tag)) => tag.attributes().collect(),
            other => panic!("{other:?} is not a start tag"),
        }
    }

    #[test]
    fn attributes_are_read_however_they_are_quoted() {
        assert_eq!(attributes("<a x = '1' y=2 z=\"\"/>"), [("x", "1"), ("y", "2"), ("z", "")]);
        assert_eq!(attributes(r#"<a x="the "best" news" y="2">"#), [("x", r#"the "best" news"#), ("y", "2")]);
        assert_eq!(attributes(r#"<a x="<b>1 > 0</b>"y="2"><c>"#), [("x", "<b>1 > 0</b>"), ("y", "2")]);
        assert_eq!(attributes(r#"<a x="1>text</a><b y="2">"#), [("x", "1")]);
    }

    #[test]
    fn an_angle_bracket_that_opens_no_tag_is_text() {
        let tokens: Vec<_> = Tokens::new("<3 <me@a.example> <b and</t>").collect();
        assert_eq!(
            tokens,
            [Token::Text("<3 "), Token::Text("<me@a.example> "), Token::Text("<b and"), Token::End("t")]
        );
    }
}
