//! Titles and bodies, which may be text, escaped HTML, XHTML or Base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use shinchaku_shared::outcome::Failure;

use crate::html;
use crate::xml::{Element, Reader};

pub(super) enum Text {
    Plain(String),
    Html(String),
    /// RSS does not say which.
    Unsaid(String),
}

impl Text {
    /// Consumes `element`. `atom` says whether it is text unless it has a type.
    pub(super) fn read<'a>(reader: &mut Reader<'a>, element: &Element<'a>, atom: bool) -> Result<Text, Failure> {
        let content = reader.content(element)?;
        let media_type = reader.attribute(&element.tag, "type").unwrap_or_default().to_ascii_lowercase();
        let mode = reader.attribute(&element.tag, "mode").unwrap_or_default();
        let is_markup = media_type.contains("html") || media_type.ends_with("xml");
        let is_binary = atom && !is_markup && media_type.contains('/') && !media_type.starts_with("text/");
        if mode == "base64" || is_binary {
            let encoded: String = reader.text_of(content).split_whitespace().collect();
            match STANDARD_PAD_INDIFFERENT.decode(&encoded).map(String::from_utf8) {
                Ok(Ok(text)) => return Ok(if is_markup { Text::Html(text) } else { Text::Unsaid(text) }),
                // An image, say, has no text.
                Ok(Err(_)) if !element.tag.is("title") => return Ok(Text::Plain(String::new())),
                _ => {}
            }
        }
        if content.has_tags && (media_type.contains("xhtml") || media_type.ends_with("xml") || mode == "xml") {
            return Ok(Text::Html(content.xhtml()));
        }
        let text = reader.html_of(content).into_owned();
        Ok(match media_type.as_str() {
            _ if is_markup => Text::Html(text),
            _ if content.has_tags || mode == "escaped" && media_type.is_empty() => Text::Unsaid(text),
            "text" | "plain" | "text/plain" => Text::Plain(text),
            _ if atom => Text::Plain(text),
            _ => Text::Unsaid(text),
        })
    }

    pub(super) fn into_plain(self) -> String {
        match self {
            Text::Plain(text) => text,
            Text::Html(text) => html::visible_text(&text),
            Text::Unsaid(text) => html::guess_text(&text),
        }
    }

    pub(super) fn into_html(self) -> String {
        match self {
            Text::Plain(text) => html::from_text(&text),
            Text::Html(text) | Text::Unsaid(text) => text,
        }
    }
}
