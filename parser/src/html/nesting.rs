//! The limit on how deep HTML nests. Building a tree takes time in the square of its depth, so this comes first.

use std::borrow::Cow;

use super::is_void;
use super::token::{RAW_TEXT, Token, is_any, tokens};

/// Elements that end where the next of their kind begins, or that a document has only one of.
const SELF_ENDING: &[&str] = &["p", "option", "html", "head", "body", "tbody", "thead", "tfoot", "colgroup"];
/// Elements that a parser opens again in each later block, until they are closed.
pub(super) const FORMATTING: &[&str] =
    &["b", "i", "u", "s", "em", "strong", "font", "big", "small", "code", "tt", "strike", "nobr"];
/// Each open formatting element may be copied for every paragraph, so few are kept.
const MAX_FORMATTING: usize = 8;
/// Attributes are compared with each other, so a tag with room for more than this loses them.
const MAX_ATTRIBUTES: usize = 10_000;
/// Elements that an end tag from outside does not close.
const BARRIERS: &[&str] = &["table", "object", "applet", "marquee", "template", "select", "noscript"];
/// Elements that are closed along with their parent.
const LEFT_OPEN: &[&str] = &["a", "span", "li", "dd", "dt", "label", "rt", "rp", "rb"];

/// Whether an element adds no depth even when it is never closed.
pub(crate) fn is_never_nested(name: &str) -> bool {
    is_void(name) || is_any(name, SELF_ENDING)
}

/// Whether elements nest deeper than `limit`.
pub(crate) fn too_deep(html: &str, limit: usize) -> bool {
    has_more_tags(html, limit) && {
        let mut open = Open::new(limit);
        tokens(html).any(|(token, source)| !open.admits(token, source) && open.names.len() >= limit)
    }
}

/// `html` without the tags that lie deeper than `limit`. Their text stays.
///
/// Comments and raw text are rewritten too, so that a parser cannot find tags in them that were not counted.
pub(crate) fn flatten(html: &str, limit: usize) -> Cow<'_, str> {
    if !has_more_tags(html, limit) && html.len() <= MAX_ATTRIBUTES {
        return Cow::Borrowed(html);
    }
    let mut open = Open::new(limit);
    let mut flat = String::with_capacity(html.len());
    for (token, source) in tokens(html) {
        match token {
            // A space stands for the tag, so that the text on either side cannot join into a new one.
            _ if !open.admits(token, source) => flat.push(' '),
            Token::Start(name) if source.ends_with("/>") && is_any(name, &RAW_TEXT) => {
                flat.extend([source, "</", name, ">"])
            }
            Token::Start(name) if is_crowded(source) => flat.extend(["<", name, ">"]),
            Token::End(name) => flat.extend(["</", name, ">"]),
            Token::Hidden if source.starts_with("<!--") => flat.push_str("<!---->"),
            Token::Raw => flat.push_str(&source.replace('<', "&lt;")),
            _ => flat.push_str(source),
        }
    }
    Cow::Owned(flat)
}

fn is_crowded(tag: &str) -> bool {
    let parts_attributes = |byte: &u8| byte.is_ascii_whitespace() || b"/\"'".contains(byte);
    tag.len() > MAX_ATTRIBUTES && tag.bytes().filter(parts_attributes).count() > MAX_ATTRIBUTES
}

fn has_more_tags(html: &str, limit: usize) -> bool {
    memchr::memchr_iter(b'<', html.as_bytes()).count() > limit
}

/// The elements that an HTML parser would have open. Where its rules are subtle, this errs towards more.
struct Open<'a> {
    names: Vec<&'a str>,
    limit: usize,
    /// Where in `names` the outermost `svg` or `math` is. Within it any element can nest.
    foreign: Option<usize>,
}

impl<'a> Open<'a> {
    fn new(limit: usize) -> Self {
        Open { names: Vec::new(), limit, foreign: None }
    }

    fn admits(&mut self, token: Token<'a>, source: &str) -> bool {
        self.foreign = self.foreign.filter(|at| *at < self.names.len());
        match token {
            Token::Start(name) => return self.start(name, source.ends_with("/>")),
            Token::End(name) => self.end(name),
            Token::Text | Token::Hidden | Token::Raw => {}
        }
        true
    }

    fn start(&mut self, name: &'a str, self_closed: bool) -> bool {
        let foreign = self.foreign.is_some() || is_any(name, &["svg", "math"]);
        if foreign && self_closed && !is_any(name, &["div", "span"]) || !foreign && is_never_nested(name) {
            return true;
        }
        if !foreign && is_any(name, &["td", "th", "tr", "caption"]) {
            if let Some(table) = self.names.iter().rposition(|open| is_any(open, &["table"])) {
                self.names.truncate(table + 1);
            }
            return true;
        }
        let siblings = if is_any(name, &["dd", "dt"]) { &["dd", "dt"][..] } else { &[name][..] };
        if !foreign && is_any(name, &["li", "dd", "dt", "a"]) {
            self.names.pop_if(|last| is_any(last, siblings));
        }
        let formatting = || self.names.iter().filter(|open| is_any(open, FORMATTING)).count();
        if self.names.len() >= self.limit || is_any(name, FORMATTING) && formatting() >= MAX_FORMATTING {
            return false;
        }
        self.foreign = self.foreign.or(foreign.then_some(self.names.len()));
        self.names.push(name);
        true
    }

    fn end(&mut self, name: &str) {
        let found = self.names.iter().rposition(|open| is_any(open, &[name]) || is_any(open, BARRIERS));
        let Some(at) = found.filter(|at| is_any(self.names[*at], &[name])) else { return };
        let inner = self.names.split_off(at + 1);
        self.names.pop();
        if !is_any(name, &["table", "svg", "math"]) {
            self.names.extend(inner.into_iter().filter(|open| !is_any(open, LEFT_OPEN)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_not_hidden_by_end_tags_that_close_nothing() {
        for step in [
            "<div>",
            "<div></x>",
            "<div><!--</div>-->",
            "<div><title></div></title>",
            "<b><div></b>",
            "<dd><li>",
            "<div/>",
            "<svg><td>",
        ] {
            assert!(too_deep(&step.repeat(100), 64), "{step}");
            assert!(!too_deep(&flatten(&step.repeat(100), 64), 65), "{step}");
        }
    }

    #[test]
    fn what_a_parser_might_read_differently_is_disarmed() {
        assert_eq!(
            flatten("<svg><style><g></style></svg><!-- --!><i> --><script/><p>", 4),
            "<svg><style>&lt;g></style></svg><!----><script/></script><p>"
        );
        assert_eq!(flatten(&format!("<p{}>text", " a".repeat(20_000)), 4), "<p>text");
    }

    #[test]
    fn long_and_sloppy_is_not_deep() {
        for step in ["<p>a<br>", "<li>a", "<dt>a<dd>b", "<tr><td><font>a", "<div><span>a</div>", "<svg><path/></svg>"] {
            let html = format!("<table>{}", step.repeat(100));
            assert!(!too_deep(&html, 64), "{step}");
            assert_eq!(flatten(&html, 64), html);
        }
    }
}
