//! A report as messages: one mail, one webhook, or as many chat messages as it takes.

use serde_json::json;
use shinchaku_records::{Channel, Report, ReportFormat};
use shinchaku_report::{Document, Item, drop_text};
use shinchaku_store::outbox::OutboxMessage;

use super::prose::{BETWEEN, LONGEST_LINE, body, escaped, limit, linked, one_line};
use super::{LONGEST_NAME, Notice, runs};

/// How many sources a webhook's report lists, worst first.
const MOST_SOURCES: usize = 100;

pub(super) fn messages(notice: &Notice<'_>, report: &Report, format: Channel) -> Vec<OutboxMessage> {
    let document = Document::of(report);
    let outgoing = |body| notice.outgoing(document.subject.clone(), body);
    match format {
        Channel::Mail => {
            let html = Some(document.write(ReportFormat::Html));
            vec![OutboxMessage { html, ..outgoing(document.write(ReportFormat::Text)) }]
        }
        Channel::Webhook => vec![outgoing(webhook(notice, report.clone(), &document.subject))],
        Channel::WebPush => {
            let message = outgoing(String::new());
            let body = json!({"id": message.id, "title": message.subject, "body": document.verdict, "url": "/report"});
            vec![OutboxMessage { body: body.to_string(), ..message }]
        }
        Channel::Slack | Channel::Discord | Channel::Ntfy => {
            let room = limit(format) - escaped(&document.subject, format).len() - "****".len();
            let blocks = blocks(&document, format, room - BETWEEN.len());
            let runs = runs(blocks.iter().map(|block| block.len() + BETWEEN.len()), usize::MAX, room);
            runs.into_iter().map(|run| outgoing(body(&document.subject, blocks[run].join(BETWEEN), format))).collect()
        }
    }
}

/// It has the fields of every other webhook, so that a receiver can read them all alike.
fn webhook(notice: &Notice<'_>, mut report: Report, message: &str) -> String {
    report.why.sources.truncate(MOST_SOURCES);
    report.sections.iter_mut().flat_map(|section| &mut section.entries).for_each(|story| drop_text(&mut story.entry));
    json!({
        "type": notice.topic, "timestamp": notice.at, "source": null, "entries": [], "message": message,
        "problem": null, "why": report.why, "report": report,
    })
    .to_string()
}

/// The paragraphs of a report in a chat, each of at most `room` bytes.
fn blocks(document: &Document, format: Channel, room: usize) -> Vec<String> {
    let line = |text: &str| escaped(&one_line(text, LONGEST_LINE), format);
    let mut blocks = vec![line(&document.period), line(&document.verdict)];
    blocks.extend(document.caveats.iter().map(|caveat| line(&format!("! {caveat}"))));
    for part in &document.parts {
        blocks.push(line(&format!("■ {} — {}", one_line(&part.name, LONGEST_NAME), part.counts)));
        blocks.extend(part.items.iter().map(|item| story(item, document.also, format, room)));
        blocks.extend(part.more.iter().map(|more| line(more)));
    }
    blocks.extend(document.footnotes.iter().map(|note| line(note)));
    blocks
}

/// A headline, and as many of its further lines as there is room for.
fn story(item: &Item, also: &str, format: Channel, room: usize) -> String {
    let line = |text: &str| escaped(&one_line(text, LONGEST_LINE), format);
    let origin = line(&format!("{} · {}", one_line(&item.source, LONGEST_NAME), item.date));
    let others: Vec<&str> = item.also.iter().map(|(name, _)| name.as_str()).collect();
    let others = (!others.is_empty()).then(|| line(&format!("{also}: {}", others.join(", "))));
    let mut block = line(&item.headline);
    for next in [Some(origin), item.link.clone().map(|link| linked(link, format)), others].into_iter().flatten() {
        if block.len() + 1 + next.len() <= room {
            block = format!("{block}\n{next}");
        }
    }
    block
}
