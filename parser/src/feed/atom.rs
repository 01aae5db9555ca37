//! The step through feed-rs, which is given each normalized item as an Atom entry.

use std::panic::{AssertUnwindSafe, catch_unwind};

use feed_rs::model::Entry;
use feed_rs::parser::{Builder, Parser};
use quick_xml::escape::escape;
use shinchaku_shared::message::Enclosure;
use shinchaku_shared::outcome::{Failure, Reason};

use crate::item::Draft;

/// A parser that makes up no ids. It must not be used again after a failure.
pub(super) fn parser() -> Parser {
    Builder::new().sanitize_content(false).id_generator(|_, _, _| String::new()).build()
}

/// The item as feed-rs reads it. Its dates and base stay ours, since feed-rs knows neither the source's zone nor the
/// base of a summary.
pub(super) fn parse(parser: &Parser, draft: Draft) -> Result<Draft, Failure> {
    let atom = write(&draft);
    let parsed = match catch_unwind(AssertUnwindSafe(|| parser.parse(atom.as_bytes()))) {
        Ok(Ok(mut feed)) => feed.entries.pop().ok_or_else(|| "it found no entry".to_owned()),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("it panicked".to_owned()),
    };
    let entry = parsed
        .map_err(|cause| Failure::new(Reason::Internal, format!("the feed parser failed on an item: {cause}")))?;
    Ok(Draft { base: draft.base, published: draft.published, updated: draft.updated, ..read(entry) })
}

fn write(draft: &Draft) -> String {
    let length = [&draft.summary, &draft.content].into_iter().flatten().map(String::len).sum::<usize>();
    let mut atom = String::with_capacity(length + 512);
    atom.push_str("<entry>");
    for (start, text, end) in [
        ("<id>", &draft.id, "</id>"),
        ("<title>", &draft.title, "</title>"),
        ("<summary type='html'>", &draft.summary, "</summary>"),
        ("<content type='html'>", &draft.content, "</content>"),
    ] {
        if let Some(text) = text.as_deref().filter(|text| !text.trim().is_empty()) {
            atom.extend([start, "<![CDATA["]);
            if memchr::memchr(b']', text.as_bytes()).is_some() {
                atom.push_str(&text.replace("]]>", "]]]]><![CDATA[>"));
            } else {
                atom.push_str(text);
            }
            atom.extend(["]]>", end]);
        }
    }
    // In an attribute a line break would become a space, whereas in an address it means nothing.
    let address = |link: &str| escape(link.replace(['\t', '\r', '\n'], "")).into_owned();
    if let Some(link) = &draft.link {
        atom.extend(["<link href='", &address(link), "'/>"]);
    }
    for enclosure in &draft.enclosures {
        atom.extend(["<link rel='enclosure' href='", &address(&enclosure.url)]);
        if let Some(media_type) = &enclosure.media_type {
            atom.extend(["' type='", &escape(media_type)]);
        }
        if let Some(length) = enclosure.length {
            atom.extend(["' length='", &length.to_string()]);
        }
        atom.push_str("'/>");
    }
    for author in &draft.authors {
        atom.extend(["<author><name>", &escape(author), "</name></author>"]);
    }
    for category in &draft.categories {
        atom.extend(["<category term='", &escape(category), "'/>"]);
    }
    atom.push_str("</entry>");
    atom
}

fn read(entry: Entry) -> Draft {
    let mut draft = Draft {
        id: Some(entry.id),
        title: entry.title.map(|title| title.content),
        summary: entry.summary.map(|summary| summary.content),
        content: entry.content.and_then(|content| content.body),
        authors: entry.authors.into_iter().filter_map(|author| author.name).collect(),
        categories: entry.categories.into_iter().map(|category| category.term).collect(),
        ..Draft::default()
    };
    for link in entry.links.into_iter().filter(|link| !link.href.contains('\0')) {
        if link.rel.as_deref() == Some("enclosure") {
            draft.enclosures.push(Enclosure { url: link.href, media_type: link.media_type, length: link.length });
        } else {
            draft.link = Some(link.href);
        }
    }
    draft
}
