//! Laying a report out as text, Markdown or HTML. What a publisher wrote stays text in each.

use askama::Template;
use shinchaku_records::ReportFormat;

use crate::document::{Document, Item};

/// A page that needs no other file. Its styles are inline, since mail programs drop style sheets.
#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Document,
}

impl Document {
    pub fn write(&self, format: ReportFormat) -> String {
        match format {
            ReportFormat::Text => self.text().join("\n") + "\n",
            ReportFormat::Markdown => self.markdown().join("\n\n") + "\n",
            ReportFormat::Html => Page { report: self }.to_string() + "\n",
        }
    }

    fn text(&self) -> Vec<String> {
        let mut lines = vec![self.title.clone(), self.period.clone(), String::new(), self.verdict.clone()];
        lines.extend(self.caveats.iter().map(|caveat| format!("  ! {caveat}")));
        for part in &self.parts {
            lines.extend([String::new(), format!("■ {}", part.name), format!("  {}", part.counts)]);
            for item in &part.items {
                lines.extend([String::new(), format!("  - {}", item.headline)]);
                lines.push(format!("    {} · {}", item.source, item.date));
                lines.extend(item.link.iter().filter(|link| **link != item.headline).map(|link| format!("    {link}")));
                for (name, link) in &item.also {
                    let line = format!("    {}: {name} {}", self.also, link.as_deref().unwrap_or_default());
                    lines.push(line.trim_end().to_owned());
                }
            }
            lines.extend(part.more.iter().map(|more| format!("\n  {more}")));
        }
        lines.extend((!self.footnotes.is_empty()).then(String::new));
        lines.extend(self.footnotes.iter().cloned());
        lines
    }

    fn markdown(&self) -> Vec<String> {
        let list = |rows: Vec<String>| (!rows.is_empty()).then(|| format!("- {}", rows.join("\n- ")));
        let mut blocks = vec![format!("# {}", self.title), self.period.clone(), self.verdict.clone()];
        blocks.extend(list(self.caveats.iter().map(|caveat| escaped(caveat)).collect()));
        for part in &self.parts {
            blocks.extend([format!("## {}", escaped(&part.name)), part.counts.clone()]);
            blocks.extend(list(part.items.iter().map(|item| self.markdown_item(item)).collect()));
            blocks.extend(part.more.clone());
        }
        blocks.extend(self.footnotes.iter().cloned());
        blocks
    }

    fn markdown_item(&self, item: &Item) -> String {
        let row = format!("{} — {} · {}", linked(&item.headline, &item.link), escaped(&item.source), item.date);
        let others: Vec<String> = item.also.iter().map(|(name, link)| linked(name, link)).collect();
        if others.is_empty() { row } else { format!("{row} · {}: {}", self.also, others.join(", ")) }
    }
}

fn linked(text: &str, link: &Option<String>) -> String {
    let Some(link) = link else { return escaped(text) };
    format!("[{}]({})", escaped(text), link.replace('(', "%28").replace(')', "%29").replace('\\', "%5C"))
}

/// Text in which nothing is Markdown, wherever in a line it stands.
fn escaped(text: &str) -> String {
    let (mut escaped, mut is_at_start) = (String::new(), true);
    for character in text.chars() {
        // After nothing or only digits, these would begin a list.
        let begins_list = is_at_start && "-+.)".contains(character);
        if begins_list || "\\`*_[]<>#|~&$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        is_at_start &= character.is_ascii_digit();
    }
    escaped
}
