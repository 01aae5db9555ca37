//! An item as Fastladder's scripts send it.

use jiff::tz::TimeZone;
use serde_json::{Map, Value};
use sha1::{Digest as _, Sha1};
use shinchaku_parser::date;
use shinchaku_shared::ids::Digest;

const LONGEST_FEEDLINK: usize = 8192;
/// Fastladder's fields, besides the date, and those of an entry that they stand for.
const FIELDS: [(&str, &str); 6] = [
    ("guid", "id"),
    ("link", "link"),
    ("title", "title"),
    ("body", "content"),
    ("author", "authors"),
    ("category", "categories"),
];

pub(super) struct Item {
    pub feedlink: String,
    pub feedtitle: Option<String>,
    pub feeddescription: Option<String>,
    /// As it would be pushed to the API.
    pub entry: Value,
    /// Tells it from the feed's other items.
    pub key: Digest,
    /// What `check_digest` knows it by.
    pub digest: String,
    /// Whether it has a date that cannot be read. Fastladder stores such an item without a date, and so do we.
    pub has_bad_date: bool,
}

impl Item {
    /// The error names the field.
    pub(super) fn read(value: &Value) -> Result<Item, String> {
        let fields = value.as_object().ok_or("it is not a JSON object")?;
        let text = |name: &str| match fields.get(name).unwrap_or(&Value::Null) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.as_str()).filter(|text| !text.trim().is_empty()).map(str::to_owned)),
            Value::Number(number) => Ok(Some(number.to_string())),
            _ => Err(format!("field {name:?}: expected a string")),
        };
        let feedlink = text("feedlink")?.ok_or("field \"feedlink\": it is missing")?.trim().to_owned();
        if feedlink.len() > LONGEST_FEEDLINK {
            return Err(format!("field \"feedlink\": it may be {LONGEST_FEEDLINK} bytes long"));
        }
        let (guid, link, title, body) = (text("guid")?, text("link")?, text("title")?, text("body")?);
        if [&guid, &link, &title, &body].iter().all(|field| field.is_none()) {
            return Err("it has none of the fields \"guid\", \"link\", \"title\" and \"body\"".into());
        }
        let mut entry = Map::new();
        for (theirs, ours) in FIELDS {
            let list = fields.get(theirs).filter(|value| value.is_array() && ours.ends_with('s'));
            entry.insert(ours.into(), list.map_or_else(|| text(theirs).map(Value::from), |list| Ok(list.clone()))?);
        }
        let written = text("published_date");
        let date = written.clone().ok().flatten().filter(|date| date::parse(date, &TimeZone::UTC).is_some());
        let has_bad_date = date.is_none() && written != Ok(None);
        entry.insert("published".into(), date.into());
        let digest = digest(title.as_deref().unwrap_or_default(), body.as_deref().unwrap_or_default());
        let key = Digest::of(guid.as_ref().or(link.as_ref()).unwrap_or(&digest));
        let (feedtitle, feeddescription) = (text("feedtitle")?, text("feeddescription")?);
        Ok(Item { feedlink, feedtitle, feeddescription, entry: entry.into(), key, digest, has_bad_date })
    }
}

/// The parser's complaint about one entry, in Fastladder's names.
pub(super) fn in_their_words(message: &str) -> String {
    let message = message.trim_start_matches("entry 1: ").trim_end_matches("; nothing was stored");
    let renamed =
        |(theirs, ours)| Some(format!("field {theirs:?}{}", message.strip_prefix(&format!("field {ours:?}"))?));
    FIELDS.into_iter().find_map(renamed).unwrap_or_else(|| message.to_owned())
}

fn digest(title: &str, body: &str) -> String {
    // Ruby's `\s`, which unlike `is_ascii_whitespace` has the vertical tab.
    let text: Vec<u8> =
        title.bytes().chain(body.bytes()).filter(|byte| !matches!(byte, b' ' | b'\t'..=b'\r')).collect();
    hex::encode(Sha1::digest(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_leaves_out_ascii_white_space_only() {
        assert_eq!(digest(" a\tb", "\r\n\u{b}\u{c}c "), "a9993e364706816aba3e25717850c26c9cd0d89d");
        assert_ne!(digest("a\u{3000}b", "c"), digest("ab", "c"));
    }
}
