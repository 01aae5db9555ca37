//! JSON Feed 1 and 1.1.

use serde_json::Value;
use shinchaku_shared::message::{Enclosure, Hints, Lead, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use super::json_repair::repair;
use super::{Entries, author, read_date, read_link, seconds};
use crate::item::{self, Draft};
use crate::warnings::Warnings;
use crate::{html, link};

/// How much a server may print before a JSON Feed.
const PRECEDING_BYTES: usize = 4096;

/// Where the JSON starts, if this may be a JSON Feed.
pub(super) fn start(text: &str) -> Option<usize> {
    let start = text.bytes().take(PRECEDING_BYTES).position(|byte| byte == b'{')?;
    let before = &text[..start];
    let is_xml = ["<?xml", "<rss", "<feed", "<rdf", "<entry", "<channel"].iter().any(|root| before.contains(root));
    let opening = &text[start..text.floor_char_boundary(start + 100)];
    let has_items = || text.contains("\"items\"");
    (!is_xml && opening.contains("jsonfeed.org") || before.trim().is_empty() && has_items()).then_some(start)
}

/// `None` if the document is some other JSON.
pub(super) fn read(text: &str, mut entries: Entries<'_>, mut warnings: Warnings) -> Result<Option<Reading>, Failure> {
    entries.input.check_json(text)?;
    let repaired = repair(text, entries.input, &mut warnings)?;
    let feed: Value = serde_json::from_str(&repaired.json)
        .map_err(|error| Failure::new(Reason::Unreadable, format!("the document is not valid JSON: {error}")))?;
    drop(repaired.json);
    let version = string(&feed, "version").filter(|version| version.contains("jsonfeed.org"));
    let items = list(&feed["items"]);
    let has_post =
        |item: &Value| ["content_html", "content_text", "date_published"].iter().any(|key| item.get(key).is_some());
    match &version {
        Some(_) if feed.get("items").is_none() => {
            return Err(Failure::new(Reason::Unreadable, "the JSON Feed has no \"items\""));
        }
        Some(_) if !items.iter().all(Value::is_object) || feed["items"].is_object() => {
            return Err(Failure::new(Reason::Unreadable, "the JSON Feed's \"items\" is not a list of objects"));
        }
        Some(_) => {}
        None if items.iter().any(has_post) => warnings.add("the JSON Feed does not name its version"),
        None => return Ok(None),
    }
    let feed_authors = authors(&feed);
    for item in items {
        let mut draft = draft(item, &entries, &mut warnings);
        author::inherit(&mut draft, feed_authors.first());
        entries.add(draft, "", &mut warnings)?;
    }
    let address = |object: &Value, key: &str| link::web(&string(object, key)?, entries.input.url);
    let is_websub = |hub: &&Value| string(hub, "type").is_none_or(|kind| !kind.eq_ignore_ascii_case("rssCloud"));
    let hints = Hints {
        older: address(&feed, "next_url"),
        hub: list(&feed["hubs"]).iter().filter(is_websub).find_map(|hub| address(hub, "url")),
        topic: address(&feed, "feed_url"),
        leads: address(&feed, "home_page_url").map(Lead::to_site).into_iter().collect(),
        ..Hints::default()
    };
    let format = if version.is_some_and(|version| version.contains("/1.1")) { "json1.1" } else { "json1.0" };
    Ok(Some(Reading {
        title: string(&feed, "title").as_deref().and_then(item::line),
        hints,
        unclosed: repaired.unclosed,
        ..entries.items.into_reading(format, warnings)
    }))
}

fn draft(item: &Value, entries: &Entries<'_>, warnings: &mut Warnings) -> Draft {
    let mut link = |object: &Value, key: &str| read_link(&string(object, key)?, entries.input.url, warnings);
    let enclosures = list(&item["attachments"]).iter().filter_map(|attachment| {
        let length = string(attachment, "size_in_bytes").and_then(|length| length.parse().ok());
        Some(Enclosure { url: link(attachment, "url")?, media_type: string(attachment, "mime_type"), length })
    });
    let enclosures = enclosures.collect();
    let link = link(item, "url").or_else(|| link(item, "external_url"));
    let mut date = |key: &str| read_date(&string(item, key)?, &entries.zone, warnings);
    let as_html = |key: &str| string(item, key).map(|text| html::from_text(&text));
    Draft {
        id: string(item, "id"),
        link,
        title: string(item, "title"),
        summary: as_html("summary"),
        content: string(item, "content_html").or_else(|| as_html("content_text")),
        base: None,
        link_is_base: false,
        authors: authors(item),
        categories: list(&item["tags"]).iter().filter_map(scalar).collect(),
        enclosures,
        published: date("date_published"),
        updated: date("date_modified"),
        image: ["image", "banner_image"]
            .iter()
            .find_map(|key| link::web(&string(item, key)?, entries.input.url))
            .map(String::from),
        duration_seconds: list(&item["attachments"])
            .iter()
            .find_map(|file| seconds(&string(file, "duration_in_seconds")?)),
        mail: None,
    }
}

fn authors(object: &Value) -> Vec<String> {
    let given = if list(&object["authors"]).is_empty() { &object["author"] } else { &object["authors"] };
    list(given).iter().filter_map(|author| string(author, "name").or_else(|| scalar(author))).collect()
}

/// The members of a list, or a single value that stands for one.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(members) => members,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

fn string(object: &Value, key: &str) -> Option<String> {
    scalar(object.get(key)?)
}

/// A string that is not blank, or a number.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
