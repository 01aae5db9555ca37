//! One article, from a web page or a PDF file: its text, title and date.

mod body;
mod boilerplate;
mod metadata;
mod pdf;
mod published;
mod title;
mod trim;

use dom_query::{Document, NodeRef};
use shinchaku_shared::message::Reading;
use shinchaku_shared::outcome::{Failure, Reason};
use unicode_normalization::UnicodeNormalization;

use self::metadata::Metadata;
use crate::item::{self, Draft};
use crate::warnings::Warnings;
use crate::{Input, encoding, html, link, page, refusal};

/// A page with more text than this is an article, whatever login form or CAPTCHA it also has.
const LONGEST_WALL: usize = 600;

/// Reads the document as one item. Its `id` is the page's canonical link, if it names one.
pub fn read(input: Input<'_>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let (format, mut draft) = if pdf::is_pdf(input.bytes) {
        ("pdf", pdf::read(input, &mut warnings)?)
    } else {
        ("html", read_page(input, &mut warnings)?)
    };
    draft.link = input.url.map(ToString::to_string);
    let title = draft.title.clone();
    let mut items = item::Items::new(Input { seen: &[], ..input });
    items.add(draft)?;
    Ok(Reading { title, ..items.into_reading(format, warnings) })
}

fn read_page(input: Input<'_>, warnings: &mut Warnings) -> Result<Draft, Failure> {
    if let Some(what) = other_content(input) {
        return Err(Failure::new(Reason::Unreadable, format!("the document is {what}, not a web page or a PDF file")));
    }
    let text = encoding::decode(input.bytes, input.content_type, warnings);
    if html::too_deep(&text, input.max_nesting) {
        return Err(refusal::too_deep(input.max_nesting));
    }
    input.check_html(&text)?;
    let document = Document::from(&*html::flatten(&text, input.max_nesting));
    let metadata = Metadata::of(&document, input);
    let base = document.base_uri().and_then(|base| link::web(&base, input.url)).or(input.url.cloned());
    let zone = input.zone()?;

    // Ruby readings go too: between the characters of a word, they would keep a filter from finding it.
    document.select("script, style, template, svg, select, textarea, title, rt, rp").remove();
    let (title, headline) = title::find(&document, &metadata, input.url);
    let published = published::find(&document, &metadata, headline, input.url, &zone);
    let headline = headline.map(|element| element.id);
    let content = body::extract(document, &metadata, title.as_deref(), headline);

    let length = content.as_deref().map_or(0, |content| html::plain_text(content).chars().count());
    if length == 0 || (length < LONGEST_WALL && page::is_challenge(input.bytes)) {
        let failure = Failure::new(Reason::Unreadable, "the page has no article text; it may be built by a script");
        return Err(page::explain(failure, input.bytes));
    }
    Ok(Draft {
        id: metadata.canonical.as_deref().and_then(|canonical| link::web(canonical, base.as_ref())).map(String::from),
        title,
        content,
        base,
        published,
        updated: published::modified(&metadata, &zone),
        ..Draft::default()
    })
}

/// Names what a link led to, if that is a picture, a recording, an archive or the like.
fn other_content(input: Input<'_>) -> Option<String> {
    let start = &input.bytes[..input.bytes.len().min(1024)];
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    let controls = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
    (!is_utf16 && controls > start.len() / 50).then(|| match input.content_type {
        Some(media_type) => format!("of the type {}", crate::warnings::quote(media_type)),
        None => "binary data".to_owned(),
    })
}

/// The words of an element's class and id in lower case, split at punctuation and at capitals: `relatedPosts__list`
/// gives `related`, `posts` and `list`.
fn name_words(element: &NodeRef<'_>) -> Vec<String> {
    let mut words = Vec::new();
    for name in [element.class(), element.id_attr()].into_iter().flatten() {
        for part in name.split_ascii_whitespace().filter(|class| !describes_post(class)) {
            let mut after_lowercase = false;
            words.push(String::new());
            for character in part.chars() {
                if !character.is_ascii_alphabetic() || (after_lowercase && character.is_ascii_uppercase()) {
                    words.push(String::new());
                }
                if let (true, Some(word)) = (character.is_ascii_alphabetic(), words.last_mut()) {
                    word.push(character.to_ascii_lowercase());
                }
                after_lowercase = character.is_ascii_lowercase();
            }
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Blog software puts a post's tags and state in its classes, where they say nothing of the element's role.
fn describes_post(class: &str) -> bool {
    ["tag-", "category-", "has-", "no-", "with-", "is-"].iter().any(|prefix| class.starts_with(prefix))
}

/// The letters and digits of `text` in lower case, for comparing texts whose punctuation and spacing may differ.
fn letters(text: &str) -> String {
    if text.is_ascii() {
        return text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect();
    }
    text.nfkc().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_cjk(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ffef}')
}

/// How much `text` says: its characters but white space, with those of Chinese and Japanese counted twice.
fn weight(text: &str) -> usize {
    text.chars()
        .filter(|character| !character.is_whitespace())
        .map(|character| 1 + usize::from(is_cjk(character)))
        .sum()
}

#[cfg(test)]
mod tests;
