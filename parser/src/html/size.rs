//! An estimate of the memory that a tree of some HTML takes, made without building the tree.

use shinchaku_shared::outcome::Failure;

use super::nesting::FORMATTING;
use super::token::{Token, attributes, is_any, tokens};
use crate::Input;

/// These cover the node itself and what the readers of pages note about it.
const ELEMENT_BYTES: usize = 400;
const TEXT_BYTES: usize = 200;
const ATTRIBUTE_BYTES: usize = 64;
/// Text is held as it was mended, in the tree, and as it is written out.
const COPIES: usize = 3;
/// More formatting elements than this are never open at once, after `flatten`.
const MOST_OPEN: usize = 12;

impl Input<'_> {
    /// Fails if a tree of this HTML, with its links made absolute, would not fit the budget.
    pub(crate) fn check_html(&self, text: &str) -> Result<(), Failure> {
        self.budget().check(tree_size(text, self.base_length()))
    }
}

/// `base` is the length of the address that relative links are resolved against.
pub(super) fn tree_size(html: &str, mut base: usize) -> usize {
    let (mut size, mut links, mut unclosed) = (html.len().saturating_mul(COPIES), 0_usize, Unclosed::default());
    for (token, source) in tokens(html) {
        let (bytes, more_links) = match token {
            Token::Start(name) => {
                if is_any(name, &["base"]) {
                    base += source.len();
                }
                let (count, links) = attributes(source)
                    .fold((0, 0), |(count, links), (name, value)| (count + 1, links + link_count(name, value)));
                let bytes = ELEMENT_BYTES + count * ATTRIBUTE_BYTES;
                let (copied_bytes, copied_links) = unclosed.start(name, bytes + source.len(), links);
                (bytes + copied_bytes, links + copied_links)
            }
            // These two make an element even when they close nothing.
            Token::End(name) if is_any(name, &["p", "br"]) => {
                let (bytes, links) = unclosed.end(name);
                (bytes + TEXT_BYTES, links)
            }
            Token::End(name) => unclosed.end(name),
            Token::Text | Token::Hidden | Token::Raw => (TEXT_BYTES, 0),
        };
        (size, links) = (size.saturating_add(bytes), links.saturating_add(more_links));
    }
    size.saturating_add(links.saturating_mul(base))
}

/// How many addresses in an attribute may be relative.
fn link_count(name: &str, value: &str) -> usize {
    if is_any(name, &["srcset"]) {
        return value.split(',').count();
    }
    usize::from(is_any(name, &["href", "src", "poster", "cite", "data"]) && !crate::link::starts_as_web(value))
}

/// The formatting elements that are not closed yet. A parser copies them, attributes and all, into each later block.
#[derive(Default)]
struct Unclosed<'a> {
    open: Vec<Copied<'a>>,
    /// How many tables are open.
    tables: usize,
}

struct Copied<'a> {
    name: &'a str,
    bytes: usize,
    links: usize,
    tables: usize,
}

/// Each method returns the bytes and the links of the copies that the tag may cause.
impl<'a> Unclosed<'a> {
    fn start(&mut self, name: &'a str, bytes: usize, links: usize) -> (usize, usize) {
        if !is_formatting(name) {
            self.tables += usize::from(is_any(name, &["table"]));
            return self.boundary(name);
        }
        if is_any(name, &["a"]) {
            self.end(name);
        }
        self.open.push(Copied { name, bytes, links, tables: self.tables });
        if self.open.len() > MOST_OPEN {
            let cheapest = (0..self.open.len()).min_by_key(|at| self.open[*at].bytes);
            self.open.remove(cheapest.unwrap_or_default());
        }
        (0, 0)
    }

    fn end(&mut self, name: &str) -> (usize, usize) {
        if !is_formatting(name) {
            let copies = self.boundary(name);
            self.tables = self.tables.saturating_sub(usize::from(is_any(name, &["table"])));
            return copies;
        }
        if let Some(at) = self.open.iter().rposition(|open| is_any(open.name, &[name])) {
            self.open.remove(at);
        }
        (0, 0)
    }

    fn boundary(&mut self, name: &str) -> (usize, usize) {
        if self.open.is_empty() || is_any(name, &["br", "img"]) {
            return (0, 0);
        }
        // What was opened in a cell ends with it.
        if self.tables > 0 && is_any(name, &["td", "th", "tr", "table"]) {
            self.open.retain(|open| open.tables < self.tables);
        }
        self.open.iter().fold((0, 0), |(bytes, links), open| (bytes + open.bytes, links + open.links))
    }
}

fn is_formatting(name: &str) -> bool {
    is_any(name, &["a"]) || is_any(name, FORMATTING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_counts_for_each_relative_link_wherever_it_stands() {
        let (links, base) = ("<a href=x></a>".repeat(1000), format!("<base href={}>", "a".repeat(10_000)));
        assert!(tree_size(&links, 0) < 1 << 20);
        assert!(tree_size(&format!("{links}{base}"), 0) > 10_000_000);
        assert!(tree_size(&format!("<img srcset='{}'>", "x 1x,".repeat(1000)), 10_000) > 10_000_000);
    }

    #[test]
    fn an_unclosed_element_counts_for_each_block_that_it_is_copied_into() {
        let (bold, blocks) = (format!("<b title={}>", "a".repeat(10_000)), "<p>a".repeat(1000));
        assert!(tree_size(&format!("<p>{bold}{blocks}"), 0) > 10_000_000);
        assert!(tree_size(&format!("<p>{bold}</b>{blocks}"), 0) < 1 << 20);
        assert!(tree_size(&format!("<table><td>{bold}<td>{blocks}"), 0) < 1 << 20);
    }
}
