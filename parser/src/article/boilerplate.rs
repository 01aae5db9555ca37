//! Removes what surrounds an article: menus, share buttons, comments, captions and lists of other articles.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use dom_query::{NodeId, NodeRef, Selection};

use super::{name_words, weight};

const ELEMENTS: [&str; 8] = ["nav", "aside", "footer", "figcaption", "button", "noscript", "dialog", "label"];
/// An element is boilerplate if a word of its class or id is one of these.
const WORDS: &str = "ad ads author authors bio byline caption captions credit credits copyright cta date disclaimer \
    footer meta metadata nav navi navigation pager pagination promo print sns tags timestamp toolbar signup modal \
    popup ranking rating likes login paywall toc topicpath pankuzu tooltip rollover gallery slideshow";
/// Or if one starts with one of these.
const PREFIXES: &str = "advert breadcrumb comment consent cookie disqus newsletter outbrain popular recommend relat \
    share sharing social sponsor subscri taboola trending";

/// How much text an element holds, as [`weight`].
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub text: usize,
    pub linked: usize,
    /// Text outside links, in runs that are long enough to be sentences.
    pub prose: usize,
}

/// The size of every element under a root, measured in one pass.
pub(super) struct Sizes(HashMap<NodeId, Size>);

impl Sizes {
    pub(super) fn under(root: NodeRef<'_>) -> Self {
        let mut sizes = Sizes(HashMap::new());
        sizes.measure(root);
        sizes
    }

    pub(super) fn of(&self, node: &NodeRef<'_>) -> Size {
        self.0.get(&node.id).copied().unwrap_or_default()
    }

    fn measure(&mut self, node: NodeRef<'_>) -> Size {
        if node.is_text() {
            let text = weight(&node.text());
            return Size { text, linked: 0, prose: if text >= 40 { text } else { 0 } };
        }
        let mut size = Size::default();
        if node.has_name("noscript") {
            return size;
        }
        for child in node.children_it(false) {
            let inner = self.measure(child);
            size = Size {
                text: size.text + inner.text,
                linked: size.linked + inner.linked,
                prose: size.prose + inner.prose,
            };
        }
        if node.has_name("a") && node.has_attr("href") {
            size = Size { text: size.text, linked: size.text, prose: 0 };
        }
        self.0.insert(node.id, size);
        size
    }
}

/// Removes the elements that are named as boilerplate. Names mislead, so one that holds much of the page's prose stays.
pub(super) fn remove_named(body: NodeRef<'_>) {
    let sizes = Sizes::under(body);
    let page = sizes.of(&body).prose;
    let captions: usize = Selection::from(body).select("figcaption").nodes().iter().map(|it| sizes.of(it).text).sum();
    let is_picture_story = captions * 10 > page;
    let mut pending = body.element_children();
    while let Some(element) = pending.pop() {
        if sizes.of(&element).prose * 2 > page {
            // Some sites hide the whole article until their script has run.
            element.remove_attrs(&["hidden", "aria-hidden", "style"]);
        }
        if element.has_name("figure") {
            if !is_picture_story
                && !Selection::from(element).select("table, pre, blockquote").exists()
                && sizes.of(&element).prose * 4 <= page
            {
                let texts: Vec<_> = element.descendants_it().filter(NodeRef::is_text).collect();
                texts.iter().for_each(NodeRef::remove_from_parent);
            }
            continue;
        }
        let words = name_words(&element);
        let is_comments = words.iter().any(|word| ["comments", "commentlist", "disqus"].contains(&word.as_str()))
            && !element.descendants_it().any(|inner| inner.has_name("h1"));
        let may_hold = if is_comments { page * 19 / 20 } else { page / 4 };
        if is_boilerplate(&element, &words) && sizes.of(&element).prose <= may_hold {
            element.remove_from_parent();
        } else if !element.has_name("pre") && !element.has_name("code") && !element.has_name("blockquote") {
            pending.extend(element.element_children());
        }
    }
}

fn is_boilerplate(element: &NodeRef<'_>, words: &[String]) -> bool {
    static LISTED: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split_whitespace().collect());
    static STARTS: LazyLock<Vec<&str>> = LazyLock::new(|| PREFIXES.split_whitespace().collect());
    let is_listed = |word: &String| {
        word != "commentary" && (LISTED.contains(word.as_str()) || STARTS.iter().any(|prefix| word.starts_with(prefix)))
    };
    // The id of a heading is made from its words, and a name within a sentence is part of the sentence.
    let is_text = ["h2", "h3", "h4", "td", "th", "a", "em", "strong"].iter().any(|name| element.has_name(name));
    ELEMENTS.iter().any(|name| element.has_name(name)) || (!is_text && words.iter().any(is_listed))
}
