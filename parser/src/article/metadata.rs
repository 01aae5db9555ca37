//! What a page declares about itself, in `<meta>`, `<link>`, `<title>` and JSON-LD.

use std::collections::HashMap;

use dom_query::Document;
use serde_json::Value;

use crate::{Input, html};

/// Each script is held to the limit on expansion by itself, so their number is bounded too.
const MAX_SCRIPTS: usize = 16;

pub(super) struct Metadata {
    /// The first value of each `name`, `property` or `itemprop`, which are in lower case.
    tags: HashMap<String, String>,
    /// The objects of JSON-LD, those that describe an article first.
    linked: Vec<Value>,
    pub title: Option<String>,
    pub canonical: Option<String>,
}

impl Metadata {
    pub(super) fn of(document: &Document, input: Input<'_>) -> Self {
        let mut tags = HashMap::new();
        for tag in document.select("meta").nodes() {
            let Some(value) = tag.attr("content").or(tag.attr("value")).filter(|value| !value.trim().is_empty()) else {
                continue;
            };
            for name in ["property", "name", "itemprop"].into_iter().filter_map(|key| tag.attr(key)) {
                tags.entry(name.trim().to_lowercase()).or_insert_with(|| value.to_string());
            }
        }
        let mut linked = Vec::new();
        for script in document.select("script[type*='ld+json']").nodes().iter().take(MAX_SCRIPTS) {
            // Publishers leave line breaks within strings, which JSON forbids.
            let text = script.text().replace(char::is_control, " ");
            if input.check_json(&text).is_ok()
                && let Ok(value) = serde_json::from_str(&text)
            {
                collect_objects(value, &mut linked);
            }
        }
        linked.sort_by_key(|object| !is_article(object));
        Metadata {
            tags,
            linked,
            title: Some(html::collapse(&document.select_single("title").text())).filter(|title| !title.is_empty()),
            canonical: document.select_single("link[rel~=canonical]").attr("href").map(|href| href.to_string()),
        }
    }

    pub(super) fn tag(&self, name: &str) -> Option<String> {
        self.tags.get(name).and_then(|value| as_text(value))
    }

    /// The first text that JSON-LD has under `key`.
    pub(super) fn linked(&self, key: &str) -> Option<String> {
        self.linked.iter().find_map(|object| as_text(object.get(key)?.as_str()?))
    }

    /// The names that the site gives itself.
    pub(super) fn site_names(&self) -> Vec<String> {
        let publishers = self.linked.iter().filter_map(|object| as_text(object.pointer("/publisher/name")?.as_str()?));
        ["og:site_name", "application-name"].into_iter().filter_map(|name| self.tag(name)).chain(publishers).collect()
    }
}

/// Values are often escaped twice, or hold markup.
fn as_text(value: &str) -> Option<String> {
    Some(html::collapse(&html::guess_text(value))).filter(|text| !text.is_empty())
}

fn collect_objects(value: Value, objects: &mut Vec<Value>) {
    match value {
        Value::Array(values) => values.into_iter().for_each(|value| collect_objects(value, objects)),
        Value::Object(mut fields) => {
            let nested = ["@graph", "mainEntity"].map(|key| fields.remove(key));
            objects.push(Value::Object(fields));
            nested.into_iter().flatten().for_each(|value| collect_objects(value, objects));
        }
        _ => {}
    }
}

fn is_article(object: &Value) -> bool {
    let types = object.get("@type").map(Value::to_string).unwrap_or_default();
    ["Article", "Posting", "Report", "Review"].iter().any(|kind| types.contains(kind))
}
