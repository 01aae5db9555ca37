//! Entries as the rows of a list.

use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, EntryQuery, Page};
use shinchaku_service::{Context, Entries, Result, Sources};
use shinchaku_shared::time::Time;

use super::Text;

/// How many bytes of an entry's HTML are read for its excerpt.
const READ: usize = 4000;
const LONGEST_LINE: usize = 240;

pub(in crate::console) struct EntryList {
    pub page: Page<Row>,
}

pub(in crate::console) struct Row {
    pub title: String,
    pub excerpt: String,
    pub source: String,
    /// Why its article could not be read.
    pub unread: Option<String>,
    pub entry: Entry,
}

impl EntryList {
    /// Newest first.
    pub(in crate::console) async fn find(context: &Context, query: EntryQuery) -> Result<EntryList> {
        let Page { items, next, more } =
            Entries::new(context).list(&EntryQuery { newest_first: true, ..query }).await?;
        let labels = Sources::new(context).labels(items.iter().map(|entry| entry.source).collect()).await?;
        let rows = items.into_iter().map(|entry| {
            let unread = entry.article.as_ref().and_then(|article| article.message.clone());
            let article = entry.article.as_ref().and_then(|article| article.content.as_deref());
            let html = entry.summary.as_deref().or(entry.content.as_deref()).or(article).unwrap_or_default();
            let text = line(&plain_text(&html[..html.floor_char_boundary(READ)]));
            let title = line(entry.title.as_deref().or(entry.link.as_deref()).unwrap_or("Untitled".tr()));
            let source = labels.get(&entry.source).cloned().unwrap_or_default();
            Row { excerpt: if text == title { String::new() } else { text }, title, source, unread, entry }
        });
        Ok(EntryList { page: Page { items: rows.collect(), next, more } })
    }

    /// When the entry at which the page ends was stored.
    pub(in crate::console) fn reach(&self) -> Time {
        Time(self.page.next.parse::<i64>().unwrap_or(0) / 1000)
    }
}

fn line(text: &str) -> String {
    match text.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
