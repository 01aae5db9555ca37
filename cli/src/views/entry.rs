//! Entries.

use std::collections::{HashMap, hash_map};

use shinchaku_records::{Entry, Preview, Source};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;

use crate::client::Api;
use crate::terminal::text::fit;
use crate::terminal::{Column, Table, Terminal, Tone};

/// How much of its text stands in for the title of an entry that has none.
const UNTITLED: usize = 80;

/// Prints entries, and looks up each source's name once.
#[derive(Default)]
pub(crate) struct Printer {
    names: HashMap<SourceId, String>,
}

impl Printer {
    pub(crate) async fn print(&mut self, api: &Api, terminal: &mut Terminal, entry: &Entry) {
        if terminal.wants_json() {
            return terminal.json(entry);
        }
        if let hash_map::Entry::Vacant(unnamed) = self.names.entry(entry.source) {
            // The source may have been removed since the entry was read.
            let source = api.get::<Source>(&format!("/sources/{}", entry.source)).await;
            let name = source.map_or_else(|_| format!("source {}", entry.source), |source| source.label().to_owned());
            unnamed.insert(name);
        }
        let time = entry.published.or(entry.updated).unwrap_or(entry.first_seen).plain();
        let marks = [
            (entry.revision > 1, "  (edited)"),
            (!entry.matched, "  (filtered)"),
            (entry.story.is_some(), "  (reprint)"),
            (entry.article.is_some() && !entry.has_article_text(), "  (article not read)"),
        ];
        let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
        let (title, link) = match title(entry) {
            Some(title) => (title, entry.link.as_deref()),
            None => (entry.link.clone().unwrap_or_else(|| "(no title)".into()), None),
        };
        terminal.spans(&[Tone::Faint.of(format!("{time}  ")), Tone::Strong.of(title), Tone::Doubt.of(marks)]);
        let name = format!("{:1$}  {2}  ", "", time.len(), self.names[&entry.source]);
        terminal.spans(&[name.into(), Tone::Faint.of(link.unwrap_or_default())]);
    }
}

fn title(entry: &Entry) -> Option<String> {
    let text = || Some(shinchaku_parser::plain_text(entry.summary.as_ref().or(entry.content.as_ref())?));
    entry.title.clone().or_else(|| text().filter(|text| !text.is_empty()).map(|text| fit(&text, UNTITLED).into_owned()))
}

pub(crate) fn preview(entry: &Entry) -> Preview {
    Preview { title: title(entry), link: entry.link.clone(), published: entry.published.or(entry.updated) }
}

/// A document's items, one a row.
pub(crate) fn rows(items: &[Preview]) -> Table {
    let rows = items.iter().map(|item| {
        [
            Tone::Faint.of(item.published.map(Time::plain).unwrap_or_default()),
            item.title.as_deref().unwrap_or_default().into(),
            Tone::Faint.of(item.link.as_deref().unwrap_or_default()),
        ]
    });
    Table::new([Column::Left(""), Column::Elastic(""), Column::Elastic("")], rows).indented()
}
