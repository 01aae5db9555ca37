//! Lists in JSON: a document of its own, or the state that a page embeds for its scripts.
//!
//! A list is all the objects at one path, such as `$.props.news`. A path passes through arrays without naming an index,
//! and has `*` for a key with digits in it, since those are ids or years.

mod embedded;
mod row;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use dom_query::Document;
use serde_json::{Map, Value};
use shinchaku_shared::message::{Doubt, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use self::row::RowReader;
use crate::item::{Draft, Items};
use crate::warnings::{Warnings, quote};
use crate::{Input, encoding, news_words, refusal};

/// The objects at each path. A path to an empty array has none.
type Lists<'a> = BTreeMap<String, Vec<&'a Map<String, Value>>>;

/// Whether a selector is a path into JSON, and not CSS.
pub fn is_path(selector: &str) -> bool {
    selector.starts_with('$')
}

/// `read_page` is for a document that turns out to be HTML.
pub(crate) fn read(input: Input<'_>, read_page: fn(Input<'_>) -> Result<Reading, Failure>) -> Result<Reading, Failure> {
    let mut warnings = Warnings::default();
    let text = encoding::decode(input.bytes, input.content_type, &mut warnings);
    if text.trim_start().starts_with('<') {
        return read_page(input);
    }
    input.check_json(&text)?;
    let value = match serde_json::from_str(&text) {
        Ok(value) => value,
        Err(error) if error.is_eof() && !text.trim().is_empty() => return Err(refusal::cut_off("inside its JSON")),
        Err(error) if text.trim_start().starts_with(['{', '[']) => {
            return Err(Failure::new(Reason::Unreadable, format!("the JSON cannot be read: {error}")));
        }
        Err(_) => embedded::in_script(&text).next().ok_or_else(|| refusal::not_a("JSON", &text))?,
    };
    read_values(&[value], input, warnings, false)
}

/// Reads the list in the JSON that a page embeds.
pub(crate) fn read_embedded(document: &Document, input: Input<'_>) -> Result<Reading, Failure> {
    let values = embedded::in_page(document, input)?;
    let root = Some("html".to_owned());
    match read_values(&values, input, Warnings::default(), true) {
        Ok(reading) => Ok(Reading { root, ..reading }),
        Err(failure) => Err(Failure { root, ..failure }),
    }
}

fn read_values(
    values: &[Value],
    input: Input<'_>,
    mut warnings: Warnings,
    is_embedded: bool,
) -> Result<Reading, Failure> {
    let mut lists = Lists::new();
    values.iter().for_each(|value| gather(value, "$", &mut lists));
    let reader = RowReader::new(input, is_embedded)?;
    let rows =
        |objects: &[&Map<String, Value>]| objects.iter().filter_map(|object| reader.read(object)).collect::<Vec<_>>();
    let (select, drafts, doubt) = match &input.read_as.select {
        Some(path) => {
            let objects = lists.get(path).map(Vec::as_slice);
            let drafts = rows(objects.unwrap_or_default());
            if objects.map_or(!input.read_as.allow_empty, |objects| drafts.len() * 2 < objects.len()) {
                let advice = "if the site was redesigned, `shinchaku repair` proposes a new path";
                return Err(missed(format!("the JSON has no list of articles at {}; {advice}", quote(path))));
            }
            (Some(path.clone()), drafts, None)
        }
        None => {
            let read = lists.iter().map(|(path, objects)| (path, objects.len(), rows(objects)));
            // In a page's state, a few objects are rather its own description, unless their name says news.
            let is_list =
                |path: &str, count: usize| !is_embedded || names_news(path) || (count >= 3 && !path.contains('@'));
            let plausible = read.filter(|(path, all, drafts)| drafts.len() * 2 > *all && is_list(path, drafts.len()));
            match plausible.max_by_key(|(path, _, drafts)| (is_dated(drafts), names_news(path), drafts.len())) {
                Some((path, _, drafts)) => {
                    let doubt = (!is_dated(&drafts))
                        .then(|| Doubt::weak("the list may not be the site's news: its rows have no dates"));
                    (Some(path.clone()), drafts, doubt)
                }
                None if input.read_as.allow_empty || (!is_embedded && lists.values().any(Vec::is_empty)) => {
                    (None, Vec::new(), None)
                }
                None => {
                    return Err(missed(
                        "no list of articles was found in the JSON; --select can name its path, as in $.data.items"
                            .into(),
                    ));
                }
            }
        }
    };
    if !drafts.is_empty() && drafts.iter().all(|draft| draft.link.is_none()) {
        warnings.add("the rows have no links; --select-link can name the field that holds them");
    }
    let mut items = Items::new(input);
    drafts.into_iter().try_for_each(|draft| items.add(draft))?;
    Ok(Reading { select, doubt, ..items.into_reading("json", warnings) })
}

/// serde_json limits how deep a value nests, and so this recursion.
fn gather<'a>(value: &'a Value, path: &str, lists: &mut Lists<'a>) {
    match value {
        Value::Array(values) if values.is_empty() => {
            lists.entry(path.to_owned()).or_default();
        }
        Value::Array(values) => values.iter().for_each(|value| gather(value, path, lists)),
        Value::Object(object) => {
            lists.entry(path.to_owned()).or_default().push(object);
            for (key, value) in object.iter().filter(|(_, value)| value.is_object() || value.is_array()) {
                let is_variable = key.len() > 64 || key.contains(|c: char| c.is_ascii_digit());
                gather(value, &format!("{path}.{}", if is_variable { "*" } else { key }), lists);
            }
        }
        _ => {}
    }
}

fn names_news(path: &str) -> bool {
    let name = path.rsplit('.').find(|key| !["*", "items", "list", "data"].contains(key)).unwrap_or_default();
    news_words::names_news(name) && (name.ends_with('s') || name.to_ascii_lowercase().contains("list"))
}

fn is_dated(drafts: &[Draft]) -> bool {
    drafts.iter().filter(|draft| draft.published.is_some()).count() * 2 > drafts.len()
}

fn missed(message: String) -> Failure {
    Failure::new(Reason::SelectorMissed, message)
}
