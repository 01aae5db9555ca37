//! A feed as JSON Feed 1.1.

use serde_json::{Value, json};
use shinchaku_records::Entry;
use shinchaku_service::FeedPage;

use super::{entry_id, older};

pub(super) fn write(page: &FeedPage) -> String {
    let feed = json!({
        "version": "https://jsonfeed.org/version/1.1",
        "title": page.feed.title,
        "feed_url": page.feed.json,
        "next_url": older(page, &page.feed.json),
        "items": page.entries.iter().map(item).collect::<Value>(),
    });
    without_nulls(feed).to_string()
}

fn item(entry: &Entry) -> Value {
    let list = |values: Vec<Value>| (!values.is_empty()).then_some(values);
    let attachments = entry.enclosures.iter().enumerate().map(|(index, enclosure)| {
        let media_type = enclosure.media_type.as_deref().unwrap_or("application/octet-stream");
        without_nulls(json!({
            "url": enclosure.url,
            "mime_type": media_type,
            "size_in_bytes": enclosure.length,
            "duration_in_seconds": entry.duration_seconds.filter(|_| index == 0),
        }))
    });
    without_nulls(json!({
        "id": entry_id(entry),
        "url": entry.link,
        "title": entry.title,
        "content_html": entry.full_content().or(entry.summary.as_deref()).unwrap_or_default(),
        "summary": entry.full_content().and(entry.summary.as_deref()).map(shinchaku_parser::plain_text),
        "image": entry.image,
        "date_published": entry.published,
        "date_modified": entry.updated,
        "authors": list(entry.authors.iter().map(|name| json!({"name": name})).collect()),
        "tags": list(entry.categories.iter().map(|category| json!(category)).collect()),
        "attachments": list(attachments.collect()),
    }))
}

/// The format leaves out what is not known.
fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
