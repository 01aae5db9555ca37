//! The entities of one document, expanded within a limit. Nothing is ever fetched for them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::entity::{self, Reference};
use crate::warnings::Warnings;

/// How much text a document's own entities may add in all.
const MAX_EXPANSION: usize = 1 << 20;
pub(super) const CONTROL_CHARACTERS: &str = "control characters were removed";

static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')"#).expect("the pattern is valid"));

#[derive(Default)]
pub(super) struct References<'a> {
    defined: HashMap<&'a str, String>,
    expanded: usize,
}

impl<'a> References<'a> {
    /// Learns the entities that a document type defines in place. Those within their values stay as written.
    pub(super) fn define(&mut self, doctype: &'a str, warnings: &mut Warnings) {
        for definition in DEFINITION.captures_iter(doctype) {
            let (_, [name, written]) = definition.extract();
            let unknown = |(at, _)| matches!(entity::reference(&written[at..]).0, Reference::Unknown(_));
            if written.match_indices('&').any(unknown) {
                warnings.add("entities within entities were not expanded: the limit is one level");
            }
            let mut value = String::new();
            entity::decode_into(written, &mut value);
            self.defined.insert(name, value);
        }
    }

    pub(super) fn decode<'t>(&mut self, text: &'t str, warnings: &mut Warnings) -> Cow<'t, str> {
        if memchr::memchr(b'&', text.as_bytes()).is_none() {
            return Cow::Borrowed(text);
        }
        let mut out = String::with_capacity(text.len());
        entity::decode_with(text, &mut out, |found| {
            match found {
                Reference::Character(_) => {}
                Reference::Html(_) => warnings.add("entities of HTML, which XML does not define, were decoded"),
                Reference::Forbidden => warnings.add(CONTROL_CHARACTERS),
                Reference::Bare => warnings.add("ampersands that were not escaped were kept as written"),
                Reference::Unknown(name) => match self.defined.get(name) {
                    Some(value) if self.expanded + value.len() <= MAX_EXPANSION => {
                        self.expanded += value.len();
                        return Some(value);
                    }
                    Some(_) => warnings.add("entities were not expanded past the limit of 1 MiB"),
                    None => warnings.add_example("unknown or external entities were kept as written", name),
                },
            }
            None
        });
        Cow::Owned(out)
    }
}
