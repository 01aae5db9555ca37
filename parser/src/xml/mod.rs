//! XML as it is really published: read in one pass, mended on the way, with a warning for each kind of repair.

mod content;
mod namespace;
mod references;

use std::borrow::Cow;
use std::rc::Rc;

use shinchaku_shared::outcome::Failure;
use url::Url;

pub(crate) use content::Content;
pub(crate) use namespace::Namespace;
use references::{CONTROL_CHARACTERS, References};

use crate::budget::{Budget, VALUE_BYTES};
use crate::warnings::Warnings;
use crate::xml_tokens::local;
pub(crate) use crate::xml_tokens::{Tag, Token, Tokens};
use crate::{entity, link, refusal};

/// More prefixes than this at once are taken in their usual meaning, so that looking one up stays quick.
const MAX_PREFIXES: usize = 128;
/// A base is copied into every link below it, so a longer one is ignored.
const MAX_BASE_BYTES: usize = 2048;
pub(crate) const OUTPUT_BEFORE: &str = "output before the document was ignored";
pub(crate) const OUTPUT_AFTER: &str = "output after the document was ignored";
const UNCLOSED: &str = "elements that were never closed were ended";

/// `text` without the control characters that XML forbids.
pub(crate) fn without_controls<'a>(text: &'a str, warnings: &mut Warnings) -> Cow<'a, str> {
    let any_in = |chunk: &[u8]| chunk.iter().fold(false, |found, byte| found | entity::is_forbidden(*byte));
    if !text.as_bytes().chunks(256).any(any_in) {
        return Cow::Borrowed(text);
    }
    warnings.add(CONTROL_CHARACTERS);
    let mend = |character: char| match u8::try_from(character) {
        // Word processors break lines and pages with these.
        Ok(0x0b | 0x0c) => Some(' '),
        Ok(byte) if entity::is_forbidden(byte) => None,
        _ => Some(character),
    };
    Cow::Owned(text.chars().filter_map(mend).collect())
}

/// An element whose start tag has been read.
#[derive(Clone, Debug)]
pub(crate) struct Element<'a> {
    pub tag: Tag<'a>,
    pub namespace: Namespace,
    /// What links in it are relative to.
    pub base: Option<Rc<Url>>,
    /// How many elements are open around it.
    depth: usize,
    start: usize,
}

/// Walks a document from its root. Each element that it hands out is entered, with [`Reader::child`] or
/// [`Reader::descendant`], or consumed, with [`Reader::content`].
pub(crate) struct Reader<'a> {
    tokens: Tokens<'a>,
    open: Vec<Element<'a>>,
    /// Each with the depth of the element that declared it.
    prefixes: Vec<(&'a str, Namespace, usize)>,
    references: References<'a>,
    url: Option<Rc<Url>>,
    max_nesting: usize,
    /// The markup in which the document ended, if it did so with elements open.
    cut: Option<&'a str>,
    pub warnings: Warnings,
    /// Pays for the most that each element and its content can become. Whoever gathers a record renews it before the
    /// next one, so that it bounds one record. It has no limit unless it is set.
    pub budget: Budget,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(text: &'a str, url: Option<&Url>, max_nesting: usize, warnings: Warnings) -> Self {
        Reader {
            tokens: Tokens::new(text),
            open: Vec::new(),
            prefixes: Vec::new(),
            references: References::default(),
            url: url.cloned().map(Rc::new),
            max_nesting,
            cut: None,
            warnings,
            budget: Budget::new(usize::MAX),
        }
    }

    /// The first element with one of these names. What a server printed before it is passed over, but an element
    /// within a web page counts only if an XML declaration introduces it.
    pub(crate) fn root(&mut self, names: &[&str]) -> Result<Option<Element<'a>>, Failure> {
        let (mut preceded, mut in_page) = (false, false);
        loop {
            let start = self.tokens.at;
            match self.tokens.next() {
                None => return Ok(None),
                Some(Token::Start(tag)) if !in_page && names.iter().any(|name| tag.is(name)) => {
                    if preceded {
                        self.warnings.add(OUTPUT_BEFORE);
                    }
                    return self.enter(tag, start).map(Some);
                }
                Some(Token::Start(tag)) => {
                    preceded = true;
                    in_page |= tag.is("head") || tag.is("title") || tag.is("script");
                }
                Some(Token::Doctype(doctype)) => self.references.define(doctype, &mut self.warnings),
                Some(Token::Text(text)) => preceded |= !text.trim_start_matches('\u{feff}').trim().is_empty(),
                Some(Token::Aside) => in_page &= !self.tokens.since(start).starts_with("<?xml "),
                Some(_) => {}
            }
        }
    }

    /// The next element within `parent`, at any depth, or `None` at its end.
    pub(crate) fn descendant(&mut self, parent: &Element<'a>) -> Result<Option<Element<'a>>, Failure> {
        if self.open.last().is_some_and(|last| last.tag.self_closed) {
            self.close(self.open.len() - 1);
        }
        while self.is_open(parent) {
            let start = self.tokens.at;
            match self.tokens.next() {
                Some(Token::Start(tag)) => return self.enter(tag, start).map(Some),
                Some(Token::End(name)) => match self.find_open(name) {
                    Some(depth) => {
                        if depth + 1 < self.open.len() {
                            self.warnings.add(UNCLOSED);
                        }
                        self.close(depth);
                    }
                    None => self.warnings.add("end tags that close nothing were ignored"),
                },
                Some(Token::Cut(markup)) => self.cut = Some(markup),
                Some(_) => {}
                None => {
                    self.cut.get_or_insert("");
                    break;
                }
            }
        }
        Ok(None)
    }

    /// As [`Reader::descendant`], for a record such as an item, which ends where the next of its kind begins.
    pub(crate) fn child(&mut self, record: &Element<'a>) -> Result<Option<Element<'a>>, Failure> {
        let child = self.descendant(record)?;
        let Some(next) = child.as_ref().filter(|child| child.tag.name == record.tag.name) else { return Ok(child) };
        self.warnings.add(UNCLOSED);
        self.tokens.at = next.start;
        self.close(record.depth);
        Ok(None)
    }

    /// The value of an attribute that is not blank. Without a prefix in `name`, any prefix will do.
    pub(crate) fn attribute(&mut self, tag: &Tag<'a>, name: &str) -> Option<String> {
        let is_it = |found: &str| found.eq_ignore_ascii_case(name) || local(found).eq_ignore_ascii_case(name);
        let (_, value) = tag.attributes().find(|(found, _)| is_it(found))?;
        Some(self.decode(value).trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// Whether an `xml:base` gave this base, and it is not just the document's own address.
    pub(crate) fn is_declared(&self, base: &Rc<Url>) -> bool {
        self.url.as_ref().is_none_or(|url| !Rc::ptr_eq(url, base))
    }

    pub(crate) fn is_open(&self, element: &Element<'a>) -> bool {
        self.open.get(element.depth).is_some_and(|open| open.start == element.start)
    }

    /// The elements that are open around the last one handed out, innermost first.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = &Element<'a>> {
        self.open.iter().rev().skip(1)
    }

    /// Fails if the document ended within `record`.
    pub(crate) fn check_whole(&self, record: &Element<'a>) -> Result<(), Failure> {
        if self.is_open(record) { Err(refusal::cut_off("inside an item")) } else { Ok(()) }
    }

    /// Judges how the document ended, once its root has been read. Returns whether closing tags were missing.
    ///
    /// `may_end` says whether what was read could be a whole document: without items, it may have stopped before them.
    pub(crate) fn finish(&mut self, may_end: bool) -> Result<bool, Failure> {
        let Some(markup) = self.cut else {
            let is_output = |token| !matches!(token, Token::Aside | Token::Text(""));
            let trimmed = |token| if let Token::Text(text) = token { Token::Text(text.trim()) } else { token };
            if self.tokens.by_ref().map(trimmed).any(is_output) {
                self.warnings.add(OUTPUT_AFTER);
            }
            return Ok(false);
        };
        let closing = markup.strip_prefix("</").map(str::trim);
        let closes_root = closing.is_some_and(|name| self.open.first().is_some_and(|root| root.tag.name == name));
        if !closes_root && !(may_end && (markup.is_empty() || closing.is_some())) {
            return Err(refusal::cut_off("before an item"));
        }
        self.warnings.add("the document lacks its closing tags, so it may have been cut off");
        Ok(true)
    }

    /// Takes what follows the end of `root` as part of it, if an element with one of these names is there.
    pub(crate) fn reopen(&mut self, root: &Element<'a>, names: &[&str]) -> bool {
        let end = self.tokens.at;
        let is_wanted = |token| matches!(token, Token::Start(tag) if names.iter().any(|name| tag.is(name)));
        let found = self.open.is_empty() && self.tokens.any(is_wanted);
        self.tokens.at = end;
        if found {
            self.warnings.add("items after the end of the document were read");
            self.open.push(root.clone());
            self.open[0].tag.self_closed = false;
        }
        found
    }

    fn decode<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        self.references.decode(text, &mut self.warnings)
    }

    fn enter(&mut self, mut tag: Tag<'a>, start: usize) -> Result<Element<'a>, Failure> {
        let depth = self.open.len();
        self.check_depth(depth)?;
        tag.self_closed |= tag.is("br") || tag.is("hr");
        let mut base = self.open.last().map_or(&self.url, |parent| &parent.base).clone();
        let prefix = tag.prefix();
        for (name, value) in tag.attributes() {
            if name == "xml:base" {
                let url = link::web(&self.decode(value), base.as_deref());
                base = url.filter(|url| url.as_str().len() <= MAX_BASE_BYTES).map(Rc::new).or(base);
            } else if let Some(declared) = name.strip_prefix("xmlns").filter(|_| self.prefixes.len() < MAX_PREFIXES) {
                let declared = declared.trim_start_matches(':');
                let namespace = match Namespace::declared(declared, &self.decode(value)) {
                    _ if depth == 0 && (declared.is_empty() || declared == prefix) => Namespace::Own,
                    namespace => namespace,
                };
                self.prefixes.push((declared, namespace, depth));
            }
        }
        let namespace = match self.prefixes.iter().rfind(|(declared, ..)| *declared == prefix) {
            Some((_, namespace, _)) => *namespace,
            None if prefix.is_empty() => Namespace::Own,
            None => {
                self.warnings.add_example("prefixes that were never declared were given their usual meaning", prefix);
                Namespace::usual(prefix)
            }
        };
        // Any element may hold a link, which takes in the base and has three bytes for each one that is escaped.
        let link_bytes = base.as_ref().map_or(0, |base| base.as_str().len()) + 3 * tag.attributes_source().len();
        self.budget.spend(2 * VALUE_BYTES + link_bytes)?;
        let element = Element { tag, namespace, base, depth, start };
        self.open.push(element.clone());
        Ok(element)
    }

    /// Ends the element at `depth`, and those within it.
    fn close(&mut self, depth: usize) {
        self.open.truncate(depth);
        while self.prefixes.pop_if(|(.., declared_at)| *declared_at >= depth).is_some() {}
    }

    fn find_open(&self, name: &str) -> Option<usize> {
        self.open.iter().rposition(|open| open.tag.name.eq_ignore_ascii_case(name))
    }

    fn check_depth(&self, depth: usize) -> Result<(), Failure> {
        if depth < self.max_nesting { Ok(()) } else { Err(refusal::too_deep(self.max_nesting)) }
    }
}
