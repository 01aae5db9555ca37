//! Entries as the rows of a list.

use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, EntryQuery, Page};
use shinchaku_shared::time::Time;

use crate::Updater;
use crate::service::Result;

/// How many bytes of an entry's HTML are read for its excerpt.
const READ: usize = 4000;
const LONGEST_LINE: usize = 240;

pub(in crate::web::console) struct Entries {
    pub page: Page<Row>,
}

pub(in crate::web::console) struct Row {
    pub title: String,
    pub excerpt: String,
    pub source: String,
    pub entry: Entry,
}

impl Entries {
    /// Newest first.
    pub(in crate::web::console) async fn find(updater: &Updater, query: EntryQuery) -> Result<Entries> {
        let Page { items, next, more } = updater.entries(&EntryQuery { newest_first: true, ..query }).await?;
        let labels = updater.labels(items.iter().map(|entry| entry.source).collect()).await?;
        let rows = items.into_iter().map(|entry| {
            let html = entry.summary.as_deref().or(entry.content.as_deref()).unwrap_or_default();
            let text = line(&plain_text(&html[..html.floor_char_boundary(READ)]));
            let title = line(entry.title.as_deref().or(entry.link.as_deref()).unwrap_or("Untitled"));
            let source = labels.get(&entry.source).cloned().unwrap_or_default();
            Row { excerpt: if text == title { String::new() } else { text }, title, source, entry }
        });
        Ok(Entries { page: Page { items: rows.collect(), next, more } })
    }

    /// When the entry at which the page ends was stored.
    pub(in crate::web::console) fn reach(&self) -> Time {
        Time(self.page.next.parse::<i64>().unwrap_or(0) / 1000)
    }
}

fn line(text: &str) -> String {
    match text.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
