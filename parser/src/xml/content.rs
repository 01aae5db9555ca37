//! What is within an element, as text or as HTML.

use std::borrow::Cow;

use shinchaku_shared::outcome::{Failure, Reason};

use super::{Element, Reader, Token, Tokens, UNCLOSED};
use crate::budget::ESCAPED;
use crate::html;
use crate::xml_tokens::local;

const UNESCAPED: &str = "markup that was not escaped was read as part of the text";

/// The source between an element's tags.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Content<'a> {
    pub(super) source: &'a str,
    pub has_tags: bool,
}

impl<'a> Reader<'a> {
    /// All that is within `element`, which must be the last one handed out.
    pub(crate) fn content(&mut self, element: &Element<'a>) -> Result<Content<'a>, Failure> {
        let content = self.read_to_end(element)?;
        self.budget.spend(content.source.len().saturating_mul(ESCAPED))?;
        Ok(content)
    }

    fn read_to_end(&mut self, element: &Element<'a>) -> Result<Content<'a>, Failure> {
        self.close(element.depth);
        let start = self.tokens.at;
        if element.tag.self_closed {
            return Ok(Content::default());
        }
        let mut inner: Vec<&str> = Vec::new();
        let (mut has_tags, mut first_foreign_tag) = (false, None);
        let end = loop {
            let at = self.tokens.at;
            match self.tokens.next() {
                Some(Token::Start(tag)) => {
                    has_tags = true;
                    if first_foreign_tag.is_none() && !html::is_element(tag.name) {
                        first_foreign_tag = Some(at);
                    }
                    if !tag.self_closed && !html::is_never_nested(tag.name) {
                        inner.push(tag.name);
                        self.check_depth(element.depth + inner.len())?;
                    }
                }
                Some(Token::End(name)) => {
                    let closes_element = element.tag.name.eq_ignore_ascii_case(name);
                    match inner.iter().rposition(|open| open.eq_ignore_ascii_case(name)) {
                        Some(depth) => inner.truncate(depth),
                        None if closes_element => {
                            let source = &self.tokens.since(start)[..at - start];
                            return Ok(Content { source, has_tags });
                        }
                        None if self.find_open(name).is_some() => break at,
                        None => {}
                    }
                }
                Some(Token::Cut(_)) | None => break at,
                Some(_) => {}
            }
        };
        // It was never closed, so the tags in it that are not HTML are its siblings.
        self.warnings.add(UNCLOSED);
        let again = first_foreign_tag.map_or(0, |at| end - at);
        self.tokens.patience = self.tokens.patience.checked_sub(again).ok_or_else(|| {
            Failure::new(Reason::Unreadable, "the document has too many elements that are never closed")
        })?;
        self.tokens.at = end - again;
        Ok(Content { source: self.tokens.since(start), has_tags })
    }

    /// The text within `element`, trimmed. This consumes it.
    pub(crate) fn text(&mut self, element: &Element<'a>) -> Result<String, Failure> {
        let content = self.content(element)?;
        Ok(self.text_of(content).trim().to_owned())
    }

    /// The character data, decoded. Tags are left out.
    pub(crate) fn text_of(&mut self, content: Content<'a>) -> Cow<'a, str> {
        self.join(content, false)
    }

    /// Content that ought to be escaped HTML, but may be markup as it stands.
    pub(crate) fn html_of(&mut self, content: Content<'a>) -> Cow<'a, str> {
        if content.has_tags {
            self.warnings.add(UNESCAPED);
            // Where elements are written out, `&lt;` means the character. A stray `<br>` does not change its meaning.
            if Tokens::new(content.source).any(|token| matches!(token, Token::End(_))) {
                return Cow::Owned(markup(content.source, Cow::Borrowed));
            }
        }
        self.join(content, true)
    }

    fn join(&mut self, content: Content<'a>, with_tags: bool) -> Cow<'a, str> {
        let mut joined = Cow::Borrowed("");
        let mut tokens = Tokens::new(content.source.trim_ascii());
        loop {
            let start = tokens.at;
            let part = match tokens.next() {
                None => return joined,
                Some(Token::Text(text) | Token::Cut(text)) => {
                    if text.starts_with('<') {
                        self.warnings.add(UNESCAPED);
                    }
                    self.decode(text)
                }
                Some(Token::CData(text)) => Cow::Borrowed(text),
                Some(Token::Start(_) | Token::End(_)) if with_tags => Cow::Borrowed(tokens.since(start)),
                Some(_) => continue,
            };
            if joined.is_empty() {
                joined = part;
            } else {
                joined.to_mut().push_str(&part);
            }
        }
    }
}

impl<'a> Content<'a> {
    pub(crate) fn tokens(self) -> Tokens<'a> {
        Tokens::new(self.source)
    }

    /// What is within the first element of this local name, unless that is blank.
    pub(crate) fn part(self, name: &str) -> Option<Content<'a>> {
        let mut tokens = self.tokens();
        tokens.find(|token| matches!(token, Token::Start(tag) if tag.is(name) && !tag.self_closed))?;
        let start = tokens.at;
        let mut source = "";
        while tokens
            .next()
            .is_some_and(|token| !matches!(token, Token::End(end) if local(end).eq_ignore_ascii_case(name)))
        {
            source = tokens.since(start);
        }
        (!source.trim().is_empty()).then_some(Content { source, has_tags: false })
    }

    /// Content that is XHTML, as HTML, without the `div` that Atom wraps it in.
    pub(crate) fn xhtml(self) -> String {
        let html = markup(self.source.trim_ascii(), html_escape::encode_text);
        let mut depth = 0;
        let mut tokens = Tokens::new(&html);
        let mut inside = 0;
        while let Some(token) = tokens.next() {
            match token {
                Token::Start(tag) if tag.is("div") => depth += 1,
                Token::End("div") if depth > 0 => depth -= 1,
                _ => {}
            }
            match (depth, inside) {
                (0, 1..) if tokens.at == html.len() => return html[inside..html.len() - "</div>".len()].to_owned(),
                (0, _) => break,
                (_, 0) => inside = tokens.at,
                _ => {}
            }
        }
        html
    }
}

/// XML's markup as HTML writes it: no prefixes, no CDATA, and an end tag for each element that needs one.
fn markup<'a>(source: &'a str, cdata: impl Fn(&'a str) -> Cow<'a, str>) -> String {
    let mut html = String::with_capacity(source.len());
    for token in Tokens::new(source) {
        match token {
            Token::Start(tag) => {
                html.extend(["<", tag.local_name(), tag.attributes_source(), ">"]);
                if tag.self_closed && !html::is_void(tag.local_name()) {
                    html.extend(["</", tag.local_name(), ">"]);
                }
            }
            Token::End(name) if html::is_void(local(name)) => {}
            Token::End(name) => html.extend(["</", local(name), ">"]),
            Token::Text(text) | Token::Cut(text) => match text.strip_prefix('<') {
                Some(rest) => html.extend(["&lt;", rest]),
                None => html.push_str(text),
            },
            Token::CData(text) => html.push_str(&cdata(text)),
            Token::Doctype(_) | Token::Aside => {}
        }
    }
    html
}
