//! Entries as JSON: one, a list, or one a line.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use regex::Regex;
use serde_json::{Map, Value};
use shinchaku_shared::message::{Enclosure, Reading};
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::time::Time;
use url::Url;

use super::unreadable;
use crate::item::{Draft, Items};
use crate::warnings::{Warnings, quote};
use crate::{Input, date, feed, link};

/// The depth at which serde_json gives up.
const JSON_NESTING: usize = 128;
/// Fields that are ours to set. They are passed over, so that what `entries --json` prints can be pushed.
const OURS: &[&str] =
    &["cursor", "source", "source_name", "first_seen", "revision", "initial", "matched", "story", "article"];
/// From 2^53 on, a number with a point may have lost digits.
const EXACT_BELOW: f64 = 9_007_199_254_740_992.0;
/// A terminal's colour code, as in the output of a build.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

/// `None` if the text is a JSON Feed.
pub(super) fn read(input: Input<'_>, text: &str, mut warnings: Warnings) -> Result<Option<Reading>, Failure> {
    input.check_json(text)?;
    let zone = input.zone()?;
    let mut items = Items::new(input);
    for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
        let entries = match value.map_err(|error| not_json(&error))? {
            Value::Array(entries) => entries,
            // What `parse --json` prints, and a page of the API's entries.
            Value::Object(mut list) if list.get("entries").is_some_and(Value::is_array) => {
                take_list(&mut list, "entries")
            }
            Value::Object(mut list) if list.get("items").is_some_and(Value::is_array) => {
                if !list.contains_key("next") && list.len() > 1 && items.count() == 0 {
                    return Ok(None);
                }
                take_list(&mut list, "items")
            }
            entry => vec![entry],
        };
        for entry in entries {
            let draft = draft(entry, input.url, &zone, &mut warnings)
                .map_err(|fault| unreadable(format!("entry {}: {fault}; nothing was stored", items.count() + 1)))?;
            items.add(draft)?;
        }
    }
    Ok(Some(items.into_reading("entries", warnings)))
}

fn take_list(object: &mut Map<String, Value>, name: &str) -> Vec<Value> {
    object.get_mut(name).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

fn not_json(error: &serde_json::Error) -> Failure {
    if error.to_string().starts_with("recursion limit") {
        return Failure::new(
            Reason::TooLarge,
            format!("the JSON nests deeper than the limit of {JSON_NESTING} for entries"),
        );
    }
    unreadable(format!("this is not valid JSON: {error}; nothing was stored"))
}

fn draft(entry: Value, base: Option<&Url>, zone: &TimeZone, warnings: &mut Warnings) -> Result<Draft, String> {
    let Value::Object(fields) = entry else { return Err(wrong("an object", &entry)) };
    let mut draft = Draft { link_is_base: true, ..Draft::default() };
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        let read = match name.as_str() {
            "id" => scalar(value).map(|id| draft.id = id),
            "link" => address(value, base).map(|link| draft.link = link),
            "title" => text(value).map(|title| draft.title = title),
            "summary" => text(value).map(|summary| draft.summary = summary),
            "content" => text(value).map(|content| draft.content = content),
            "authors" => list(value, text).map(|names| draft.authors = names),
            "categories" => list(value, text).map(|names| draft.categories = names),
            "enclosures" => list(value, |value| enclosure(value, base)).map(|files| draft.enclosures = files),
            "published" => time(value, zone).map(|time| draft.published = time),
            "updated" => time(value, zone).map(|time| draft.updated = time),
            "image" => address(value, base).map(|image| draft.image = image),
            "duration_seconds" => duration(value).map(|seconds| draft.duration_seconds = seconds),
            known if OURS.contains(&known) => Ok(()),
            unknown => {
                warnings.add_example("fields that an entry does not have were passed over", unknown);
                Ok(())
            }
        };
        read.map_err(|fault| format!("field \"{name}\": {fault}"))?;
    }
    if [&draft.id, &draft.link, &draft.title, &draft.summary, &draft.content].iter().all(|field| field.is_none()) {
        return Err("it has none of the fields \"id\", \"link\", \"title\", \"summary\" and \"content\"".into());
    }
    Ok(draft)
}

/// `None` for null and for blank text.
fn text(value: Value) -> Result<Option<String>, String> {
    match value {
        Value::String(text) => {
            Ok(Some(COLOUR.replace_all(&text, "").into_owned()).filter(|text| !text.trim().is_empty()))
        }
        Value::Null => Ok(None),
        other => Err(wrong("a string", &other)),
    }
}

/// As [`text`], but a whole number will do, also as `12.0`.
fn scalar(value: Value) -> Result<Option<String>, String> {
    match value.as_f64() {
        _ if value.is_i64() || value.is_u64() => Ok(Some(value.to_string())),
        Some(number) if number.fract() == 0.0 && number.abs() < EXACT_BELOW => Ok(Some(number.to_string())),
        _ => text(value),
    }
}

fn address(value: Value, base: Option<&Url>) -> Result<Option<String>, String> {
    let absolute = |text: String| {
        link::absolute(&text, base)
            .map(String::from)
            .ok_or_else(|| format!("{} is not an absolute URL that is safe to follow", quote(&text)))
    };
    text(value)?.map(absolute).transpose()
}

fn time(value: Value, zone: &TimeZone) -> Result<Option<Time>, String> {
    let read = |text: String| {
        date::parse(&text, zone)
            .ok_or_else(|| format!("{} is not a date; write it as 2026-08-04T09:30:00Z", quote(&text)))
    };
    scalar(value)?.map(read).transpose()
}

fn duration(value: Value) -> Result<Option<u64>, String> {
    let written = if value.is_number() { Some(value.to_string()) } else { text(value)? };
    let read =
        |text: String| feed::seconds(&text).ok_or_else(|| format!("{} is not a number of seconds", quote(&text)));
    written.filter(|text| text != "0").map(read).transpose()
}

/// One value counts as a list of it.
fn list<T>(value: Value, read: impl Fn(Value) -> Result<Option<T>, String>) -> Result<Vec<T>, String> {
    let values = if let Value::Array(values) = value { values } else { vec![value] };
    values.into_iter().filter_map(|value| read(value).transpose()).collect()
}

fn enclosure(mut value: Value, base: Option<&Url>) -> Result<Option<Enclosure>, String> {
    if !value.is_object() {
        return Err(wrong("an object with a \"url\"", &value));
    }
    let url = address(value["url"].take(), base).and_then(|url| url.ok_or_else(|| "it is missing".into()));
    let length =
        scalar(value["length"].take()).ok().map(|length| length.map(|digits| digits.trim().parse()).transpose());
    Ok(Some(Enclosure {
        url: url.map_err(|fault| format!("\"url\": {fault}"))?,
        media_type: text(value["type"].take()).map_err(|fault| format!("\"type\": {fault}"))?,
        length: length.and_then(Result::ok).ok_or("\"length\": expected a number of bytes")?,
    }))
}

fn wrong(wanted: &str, found: &Value) -> String {
    let found = match found {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    format!("expected {wanted}, found {found}")
}
