//! A notice as text for people: in Slack, Discord, ntfy or mail. What a publisher wrote stays text in each.

use serde_json::json;
use shinchaku_parser::plain_text;
use shinchaku_records::{Channel, Entry, State};
use shinchaku_store::outbox::OutboxMessage;
use url::Url;

use super::{Notice, runs};

/// In bytes. Even when all of it must be escaped, a line fits into a message beside its subject.
pub(super) const LONGEST_LINE: usize = 500;
/// The words that call a whole channel when they follow an `@`.
const CROWDS: [&str; 4] = ["everyone", "here", "channel", "group"];
pub(super) const BETWEEN: &str = "\n\n";

/// The most bytes of text in one message. The services that count characters take at least as much.
pub(super) fn limit(format: Channel) -> usize {
    match format {
        Channel::Discord => 2000,
        Channel::Slack | Channel::Ntfy => 4000,
        Channel::Mail | Channel::Webhook | Channel::WebPush => 100_000,
    }
}

pub(super) fn messages(notice: &Notice<'_>, format: Channel) -> Vec<OutboxMessage> {
    // A plural may be shorter or longer than its singular.
    let heading = [1, usize::MAX].map(|entries| escaped(&notice.subject(entries), format).len());
    let room = limit(format) - heading[0].max(heading[1]) - "****".len();
    let mut blocks: Vec<String> = notice.entries.iter().map(|entry| block(entry, format, room)).collect();
    blocks.extend(remarks(notice).iter().map(|line| escaped(&one_line(line, LONGEST_LINE), format)));
    let outgoing = |run: std::ops::Range<usize>| {
        let (subject, text) = (notice.subject(run.len()), blocks[run.clone()].join(BETWEEN));
        let body = body(&subject, text, format);
        let only = notice.entries.get(run).filter(|entries| entries.len() == 1);
        OutboxMessage { link: only.and_then(|entries| link(entries[0])), ..notice.outgoing(subject, body) }
    };
    runs(blocks.iter().map(|block| block.len() + BETWEEN.len()), usize::MAX, room).into_iter().map(outgoing).collect()
}

/// A message in the form that its service takes. `text` is escaped already.
pub(super) fn body(subject: &str, text: String, format: Channel) -> String {
    let heading = escaped(subject, format);
    match format {
        Channel::Slack => {
            let text = format!("{heading}{BETWEEN}{text}");
            json!({"text": text, "mrkdwn": false, "link_names": false, "unfurl_links": false}).to_string()
        }
        Channel::Discord => {
            json!({"content": format!("**{heading}**{BETWEEN}{text}"), "allowed_mentions": {"parse": []}}).to_string()
        }
        Channel::Ntfy | Channel::Mail | Channel::Webhook | Channel::WebPush => text,
    }
}

/// An address as its service links it.
pub(super) fn linked(link: String, format: Channel) -> String {
    match format {
        Channel::Slack => format!("<{}>", without_mentions(&link, "%40").replace('&', "&amp;").replace('|', "%7C")),
        Channel::Discord => format!("<{}>", without_mentions(&link, "%40")),
        _ => link,
    }
}

/// What is told besides entries.
pub(super) fn remarks(notice: &Notice<'_>) -> Vec<String> {
    let mut lines: Vec<String> = notice.message.iter().cloned().collect();
    lines.extend(notice.problem.iter().map(|problem| format!("Next: {}", problem.action)));
    for source in notice.why.iter().flat_map(|why| &why.sources).filter(|source| source.state != State::Quiet) {
        let action = source.action.as_ref().map(|action| format!(" (next: {action})")).unwrap_or_default();
        lines.push(format!("{}: {}{action}", one_line(&source.name, super::LONGEST_NAME), source.message));
    }
    lines
}

/// An entry's title, or else its text.
pub(super) fn headline(entry: &Entry) -> Option<String> {
    entry.title.clone().or_else(|| entry.summary.as_ref().or(entry.content.as_ref()).map(|html| plain_text(html)))
}

/// An entry's title, or else the start of its text, above its link.
fn block(entry: &Entry, format: Channel, room: usize) -> String {
    let title = headline(entry).map(|title| one_line(&title, LONGEST_LINE));
    let title = title.filter(|title| !title.is_empty()).map(|title| escaped(&title, format));
    let left = room - title.as_ref().map_or(0, |title| title.len() + 1) - BETWEEN.len();
    let link = link(entry).map(|link| linked(link, format));
    let link = link.map(|link| if link.len() <= left { link } else { "(its link is too long to show)".into() });
    let lines: Vec<String> = title.into_iter().chain(link).collect();
    if lines.is_empty() { "(no title)".into() } else { lines.join("\n") }
}

/// What a person opens: the entry's link, or else its first enclosure, as for many podcast episodes. In ASCII, and with
/// no space or angle bracket.
pub(super) fn link(entry: &Entry) -> Option<String> {
    let addresses = entry.link.iter().chain(entry.enclosures.iter().map(|enclosure| &enclosure.url));
    let mut urls = addresses.filter_map(|address| Url::parse(address).ok());
    urls.find(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}

/// The text on one line, with no control characters, cut to about `most` bytes.
pub(crate) fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.len() > most {
        line.truncate(line.floor_char_boundary(most));
        line.push('…');
    }
    line
}

pub(super) fn escaped(text: &str, format: Channel) -> String {
    let quiet = || without_mentions(text, "@\u{200b}");
    match format {
        Channel::Slack => quiet().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        Channel::Discord => {
            let mut escaped = String::new();
            for (index, character) in quiet().char_indices() {
                if "\\*_~`|<>[]".contains(character) || (index == 0 && "#-+".contains(character)) {
                    escaped.push('\\');
                }
                escaped.push(character);
            }
            escaped
        }
        Channel::Ntfy | Channel::Mail | Channel::Webhook | Channel::WebPush => text.to_owned(),
    }
}

/// Puts `at` in the place of each `@` that would call a whole channel. The requests forbid mentions as well, but
/// services that only imitate Slack or Discord do not all obey that.
fn without_mentions(text: &str, at: &str) -> String {
    let mut parts = text.split('@');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let calls = |crowd: &&str| part.get(..crowd.len()).is_some_and(|word| word.eq_ignore_ascii_case(crowd));
        safe += if CROWDS.iter().any(calls) { at } else { "@" };
        safe += part;
    }
    safe
}
