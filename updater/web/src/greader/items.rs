//! Entries as the API's items, in JSON and in Atom. Apps decode strictly, so no field is ever `null` or left out.

use std::collections::HashMap;

use serde_json::{Value, json};
use shinchaku_records::{MarkedEntry, Subscription};
use shinchaku_service::{Reading, Result};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use super::names::{self, READ, READING_LIST, STARRED};
use crate::feeds::atom;

/// Entries, with the subscriptions that they belong to.
pub(super) struct Items {
    entries: Vec<MarkedEntry>,
    subscriptions: HashMap<SourceId, Subscription>,
}

impl Items {
    pub(super) async fn load(reading: Reading<'_>, entries: Vec<MarkedEntry>) -> Result<Items> {
        let sources: Vec<SourceId> = entries.iter().map(|marked| marked.entry.source).collect();
        let subscriptions = reading.subscriptions(Some(&sources)).await?;
        Ok(Items { entries, subscriptions: subscriptions.into_iter().map(|one| (one.source, one)).collect() })
    }

    fn each(&self) -> impl Iterator<Item = (&MarkedEntry, &Subscription)> {
        self.entries.iter().filter_map(|marked| Some((marked, self.subscriptions.get(&marked.entry.source)?)))
    }

    pub(super) fn json(&self, stream: &str) -> Value {
        let items: Vec<Value> = self.each().map(|(marked, subscription)| item(marked, subscription)).collect();
        json!({ "id": stream, "direction": "ltr", "updated": seconds(Time::now()), "items": items })
    }

    /// An entry's state is a category with a label. newsboat keeps its own unless it finds `read` or `fresh`.
    pub(super) fn atom(&self, stream: &str, title: &str) -> String {
        let mut xml = atom::head(&format!("tag:google.com,2005:reader/{stream}"), title, Time::now());
        for (marked, subscription) in self.each() {
            let states = [if marked.read { "read" } else { "fresh" }].into_iter();
            let category = |state| {
                let scheme = "http://www.google.com/reader/";
                format!("<category term=\"user/-/state/com.google/{state}\" scheme=\"{scheme}\" label=\"{state}\"/>\n")
            };
            let categories: String = states.chain(marked.starred.then_some("starred")).map(category).collect();
            let mut entry = marked.entry.clone();
            entry.content = Some(entry.fullest_text().to_owned());
            atom::write_entry(&mut xml, &entry, &names::item(entry.cursor), &subscription.title, &categories);
        }
        xml + "</feed>\n"
    }
}

fn seconds(time: Time) -> i64 {
    time.0.div_euclid(1000)
}

fn item(marked: &MarkedEntry, subscription: &Subscription) -> Value {
    let entry = &marked.entry;
    let states = [Some(READING_LIST), marked.read.then_some(READ), marked.starred.then_some(STARRED)];
    let labels = subscription.folders.iter().map(|name| names::label(name));
    let categories: Vec<String> = states.into_iter().flatten().map(str::to_owned).chain(labels).collect();
    let enclosures = entry.enclosures.iter().map(|file| {
        let media_type = file.media_type.as_deref().unwrap_or("application/octet-stream");
        json!({ "href": file.url, "url": file.url, "type": media_type, "length": file.length.unwrap_or(0) })
    });
    let link = entry.link.as_deref().unwrap_or_default();
    let published = entry.published.or(entry.updated).unwrap_or(entry.first_seen);
    json!({
        "id": names::item(entry.cursor),
        "crawlTimeMsec": entry.first_seen.0.to_string(),
        "timestampUsec": names::microseconds(entry.first_seen),
        "published": seconds(published),
        "updated": seconds(entry.updated.unwrap_or(published)),
        "title": entry.title.as_deref().unwrap_or(link),
        "author": entry.authors.join(", "),
        "canonical": [{ "href": link }],
        "alternate": [{ "href": link, "type": "text/html" }],
        "summary": { "direction": "ltr", "content": entry.fullest_text() },
        "enclosure": enclosures.collect::<Vec<_>>(),
        "categories": categories,
        "origin": {
            "streamId": names::feed(entry.source),
            "title": subscription.title,
            "htmlUrl": subscription.site.as_deref().unwrap_or_default(),
        },
    })
}
