//! A page as two flat lists, its elements and its visible text, in which any subtree is a range.

use std::collections::HashMap;
use std::ops::Range;

use dom_query::{Document, Matcher, NodeId, NodeRef};
use encoding_rs::Encoding;
use shinchaku_shared::ids::Digest;
use url::Url;

use super::addresses::Resolver;

/// Stands in the text at the edges of inline elements, so that a date does not run into the number after it.
pub(super) const EDGE: char = '\u{1}';
/// Stands in the text at the edges of other elements.
pub(super) const BREAK: &str = " \u{1}";

const INVISIBLE: &[&str] = &["head", "script", "style", "template", "svg", "select", "textarea", "iframe", "rt", "rp"];
#[rustfmt::skip]
const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "big", "cite", "code", "em", "font", "i", "mark", "nobr", "q", "rb", "ruby", "s", "small",
    "span", "strong", "sub", "sup", "time", "tt", "u", "wbr",
];

/// An element's place in document order.
pub(super) type Index = usize;

pub(super) struct Element<'a> {
    pub node: NodeRef<'a>,
    pub name: String,
    /// The `class` and the `id`, as lower-case words.
    pub words: Vec<String>,
    pub parent: Option<Index>,
    /// The first element that is not within this one.
    pub end: Index,
    pub text: Range<usize>,
    /// Where it leads, if it is a link to something on the web.
    pub link: Option<Url>,
}

impl Element<'_> {
    pub(super) fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }

    pub(super) fn is_called(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    pub(super) fn is_heading(&self) -> bool {
        self.is(&["h1", "h2", "h3", "h4", "h5", "h6"])
    }

    pub(super) fn attribute(&self, name: &str) -> Option<String> {
        self.node.attr(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

pub(super) struct Outline<'a> {
    pub document: &'a Document,
    pub resolver: Resolver,
    pub url: &'a Url,
    pub elements: Vec<Element<'a>>,
    pub text: String,
    places: HashMap<NodeId, Index>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(document: &'a Document, url: &'a Url, encoding: &'static Encoding) -> Self {
        let resolver = Resolver::new(document, url, encoding);
        let mut outline =
            Outline { document, resolver, url, elements: Vec::new(), text: String::new(), places: HashMap::new() };
        let (mut next, mut open) = (document.root().first_child(), None);
        loop {
            match (next, open) {
                (Some(node), _) => match node.node_name().filter(|name| !INVISIBLE.contains(&&**name)) {
                    Some(name) => (open, next) = (Some(outline.open(node, &name, open)), node.first_child()),
                    None => {
                        if node.is_text() {
                            outline.write(&node.text());
                        }
                        next = node.next_sibling();
                    }
                },
                (None, Some(index)) => {
                    outline.close(index);
                    (open, next) = (outline.elements[index].parent, outline.elements[index].node.next_sibling());
                }
                (None, None) => return outline,
            }
        }
    }

    fn open(&mut self, node: NodeRef<'a>, name: &str, parent: Option<Index>) -> Index {
        self.write_edge(name);
        let index = self.elements.len();
        self.places.insert(node.id, index);
        self.elements.push(Element {
            node,
            name: name.to_owned(),
            words: [node.class(), node.id_attr()].iter().flatten().flat_map(|names| words(names)).collect(),
            parent,
            end: index + 1,
            text: self.text.len()..self.text.len(),
            link: self.resolver.target(&node, name),
        });
        index
    }

    fn close(&mut self, index: Index) {
        (self.elements[index].end, self.elements[index].text.end) = (self.elements.len(), self.text.len());
        let element = &self.elements[index];
        // Where a clickable row holds a link of its own for its headline, that is the one to read.
        let is_headline = |inner: &Element<'_>| {
            inner.link.is_some() && (inner.link == element.link || inner.text.len() * 3 > element.text.len())
        };
        if element.link.is_some() && !element.is(&["a"]) && self.elements[index + 1..].iter().any(is_headline) {
            self.elements[index].link = None;
        }
        self.write_edge(&self.elements[index].name.clone());
    }

    fn write_edge(&mut self, name: &str) {
        match INLINE.contains(&name) {
            true if !self.text.ends_with(EDGE) => self.text.push(EDGE),
            false if !self.text.ends_with(BREAK) => self.text.push_str(BREAK),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        for character in text.chars() {
            if character.is_whitespace() && character != '\u{3000}' {
                if !self.text.ends_with(' ') && !self.text.ends_with(BREAK) {
                    self.text.push(' ');
                }
            } else if !character.is_control() {
                self.text.push(character);
            }
        }
    }

    /// The visible elements that match, in document order.
    pub(super) fn select(&self, matcher: &Matcher) -> Vec<Index> {
        let matches = self.document.select_matcher(matcher);
        let mut found: Vec<Index> =
            matches.nodes().iter().filter_map(|node| self.places.get(&node.id).copied()).collect();
        found.sort_unstable();
        found
    }

    /// The element and those that it is within, innermost first.
    pub(super) fn upwards(&self, index: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(index), |index| self.elements[*index].parent)
    }

    /// The element and those within it.
    pub(super) fn subtree(&self, index: Index) -> Range<Index> {
        index..self.elements[index].end
    }

    /// The innermost element that holds this part of the text.
    pub(super) fn element_at(&self, text: &Range<usize>) -> Option<Index> {
        let last_begun = self.elements.partition_point(|element| element.text.start <= text.start).checked_sub(1)?;
        self.upwards(last_begun).find(|outer| self.elements[*outer].text.end >= text.end)
    }

    /// A digest of the tags from the root down to the element.
    pub(super) fn path(&self, index: Index) -> Digest {
        Digest::of_parts(self.upwards(index).map(|outer| &self.elements[outer].name))
    }

    pub(super) fn title(&self) -> String {
        self.document.select_single("title").text().to_string()
    }

    /// What a link says: its text, or else the description of its picture.
    pub(super) fn label(&self, index: Index) -> String {
        let text = self.text_of(index).replace(EDGE, "");
        let described =
            |inner: Index| ["alt", "aria-label", "title"].iter().find_map(|name| self[inner].attribute(name));
        match text.trim() {
            "" => self.subtree(index).find_map(described).unwrap_or_default(),
            text => text.to_owned(),
        }
    }

    pub(super) fn text_of(&self, index: Index) -> &str {
        &self.text[self.elements[index].text.clone()]
    }
}

impl<'a> std::ops::Index<Index> for Outline<'a> {
    type Output = Element<'a>;
    fn index(&self, index: Index) -> &Element<'a> {
        &self.elements[index]
    }
}

/// Splits `p-newsList__item` into `p`, `news`, `list` and `item`. The names that a blog engine makes of a post's
/// tags, and those that tell what stands beside an element, say nothing about what it is.
fn words(names: &str) -> Vec<String> {
    const INCIDENTAL: [&str; 8] = ["tag-", "category-", "author-", "has-", "with-", "no-", "is-", "format-"];
    let mut spaced = String::with_capacity(names.len() + 4);
    for name in names.split_ascii_whitespace() {
        let describes = ["list", "cloud", "link", "links", "name"].iter().any(|end| name.ends_with(end));
        if INCIDENTAL.iter().any(|start| name.starts_with(start)) && !describes {
            continue;
        }
        let mut previous = ' ';
        for letter in name.chars() {
            if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
                spaced.push(' ');
            }
            spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
            previous = letter;
        }
        spaced.push(' ');
    }
    spaced.split_ascii_whitespace().map(str::to_owned).collect()
}
