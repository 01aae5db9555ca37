//! An article's text. Mozilla's Readability algorithm finds it; the passes before and after mend its known faults.

use std::collections::HashMap;

use dom_query::{Document, NodeId, NodeRef};
use dom_smoothie::{Config, Readability};

use super::boilerplate::{self, Sizes};
use super::metadata::Metadata;
use super::trim::trim;
use super::{letters, weight};
use crate::html;

/// So much prose, by [`weight`], is an article however much else the page has.
const SHORT_ARTICLE: usize = 600;

/// The HTML of the article, not yet sanitized.
pub(super) fn extract(
    document: Document,
    metadata: &Metadata,
    title: Option<&str>,
    headline: Option<NodeId>,
) -> Option<String> {
    let body = document.body()?;
    boilerplate::remove_named(body);
    let lead = lead(&document, metadata);
    if let Some(headline) = headline {
        narrow_to_article(body, NodeRef::new(headline, &document.tree));
    }
    let block = largest_block(&document, body);

    let config = Config {
        disable_json_ld: true,
        keep_classes: true,
        // Below this it tries again with looser rules, and a Japanese notice has few characters.
        char_threshold: 250,
        ..Config::default()
    };
    let mut readability = Readability::with_document(document, None, Some(config)).ok()?;
    let mut found = Document::fragment(readability.parse().ok()?.content);
    if let Some(block) = block.filter(|block| block.is_better_than(&found)) {
        found = Document::fragment(block.html);
    }
    trim(&found, title);

    let mut content = found.html_root().inner_html().to_string();
    let text = letters(&found.root().text());
    if let Some(lead) = lead.filter(|lead| !text.contains(&letters(lead))) {
        content = format!("<p>{}</p>{content}", html::from_text(&lead));
    }
    Some(content)
}

/// The paragraph that opens the article, which often stands apart from the rest. The page's description repeats it.
fn lead(document: &Document, metadata: &Metadata) -> Option<String> {
    let starts: Vec<String> = [metadata.tag("og:description"), metadata.tag("description")]
        .into_iter()
        .flatten()
        .filter(|description| weight(description) >= 50)
        .map(|description| letters(&description).chars().take(40).collect())
        .collect();
    let blocks = document.select("p, h2, div:not(:has(> div, > p))");
    let mut texts =
        blocks.nodes().iter().take(500).map(|block| block.text()).filter(|text| (50..1500).contains(&text.len()));
    let is_lead = |text: &str| {
        let text = letters(&text.trim().chars().take(100).collect::<String>());
        starts.iter().any(|start| text.starts_with(start))
    };
    texts.find(|text| is_lead(text)).map(|text| html::collapse(&text))
}

/// Leaves only the `<article>` that holds the headline, if that holds a text too.
fn narrow_to_article(body: NodeRef<'_>, headline: NodeRef<'_>) {
    let Some(article) = headline.ancestors_it(None).find(|ancestor| ancestor.has_name("article")) else { return };
    let sizes = Sizes::under(body);
    if sizes.of(&article).prose >= (sizes.of(&body).prose / 2).min(SHORT_ARTICLE) {
        article.remove_from_parent();
        body.remove_children();
        body.append_child(&article);
    }
}

/// The part of a page that spans its largest group of like paragraphs.
///
/// Readability picks one parent of paragraphs, so it returns a fraction of an article that is split into sections.
struct Block {
    html: String,
    /// The weight of the group's prose.
    prose: usize,
    /// The [`letters`] of each parent's first paragraph.
    samples: Vec<String>,
    /// Whether the page itself calls it the article's body.
    is_declared: bool,
}

impl Block {
    fn is_better_than(&self, found: &Document) -> bool {
        let (prose, text) = (Sizes::under(found.root()).of(&found.root()).prose, letters(&found.root().text()));
        self.prose * 10 > prose * 11 && (self.is_declared || self.samples.iter().any(|sample| text.contains(sample)))
    }
}

/// Paragraphs are alike when their parents have the same class and depth.
fn largest_block(document: &Document, body: NodeRef<'_>) -> Option<Block> {
    let sizes = Sizes::under(body);
    let mut groups: HashMap<(String, usize), Vec<NodeRef<'_>>> = HashMap::new();
    for paragraph in document.select("p").nodes().iter().filter(|paragraph| sizes.of(paragraph).prose > 0) {
        let class = paragraph.parent().and_then(|parent| parent.class()).or(paragraph.class());
        if let Some(class) = class {
            groups.entry((class.to_string(), paragraph.ancestors_it(None).count())).or_default().push(*paragraph);
        }
    }
    let prose = |group: &[NodeRef<'_>]| group.iter().map(|paragraph| sizes.of(paragraph).prose).sum::<usize>();
    let ((class, _), mut group) = groups.into_iter().max_by_key(|(key, group)| (prose(group), key.clone()))?;
    let (first, last) = (*group.first()?, *group.last()?);
    let (span, _) = first.ancestors_it(None).zip(last.ancestors_it(None)).find(|(one, other)| one.id == other.id)?;
    let prose = prose(&group);
    group.dedup_by_key(|paragraph| paragraph.parent().map(|parent| parent.id));
    let names = letters(&format!("{class} {}", span.attr_or("itemprop", "")));
    Some(Block {
        html: span.inner_html().to_string(),
        prose,
        samples: group.iter().take(100).map(|paragraph| letters(&paragraph.text())).collect(),
        is_declared: ["articlebody", "entrycontent", "postcontent"].iter().any(|name| names.contains(name)),
    })
}
