//! Mail, as a mail server pipes it in: each message is one entry.

use std::sync::LazyLock;

use jiff::tz::TimeZone;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::bytes::Regex;
use shinchaku_shared::message::{MailHeaders, Reading};
use shinchaku_shared::outcome::{Failure, Reason};

use super::unreadable;
use crate::budget::{ESCAPED, VALUE_BYTES};
use crate::item::{Draft, Items};
use crate::warnings::Warnings;
use crate::{Input, date, html, link};

/// What a header, or half of an empty part, takes once it is parsed.
const LINE_BYTES: usize = 200;
const LONGEST_ADDRESS: usize = 2000;
const MOST_UNSUBSCRIBE_LINKS: usize = 4;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// An optional envelope line, then headers up to one that only mail has.
static START: LazyLock<Regex> = LazyLock::new(|| {
    let line = r"[^\r\n]*(?:\r*\n|\r)";
    pattern(&format!(
        r"(?i-u)^(?:From {line})?(?:[a-z][\w.-]*[ \t]*:{line}(?:[ \t]{line})*)*(?:from|to|subject|message-id)[ \t]*:"
    ))
});
/// The envelope line that begins a further message of an mbox.
static NEXT_MESSAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\n\r?\nFrom \S+ .*\d:\d\d.* \d{4}.*\n[\w-]+:"));
/// Every level of nesting needs one.
static CONTENT_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)content-type\s*:\s*(?:message|multipart)"));

pub(super) fn is_mail(bytes: &[u8]) -> bool {
    START.is_match(bytes.trim_ascii_start())
}

pub(super) fn read(input: Input<'_>, bytes: &[u8]) -> Result<Reading, Failure> {
    let (mut items, mut warnings, zone) = (Items::new(input), Warnings::default(), input.zone()?);
    let with_line_feeds: Option<Vec<u8>> = (!bytes.contains(&b'\n'))
        .then(|| bytes.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect());
    let mut rest = with_line_feeds.as_deref().unwrap_or(bytes).trim_ascii_start();
    while !rest.is_empty() {
        let next = rest.starts_with(b"From ").then(|| NEXT_MESSAGE.find(rest)).flatten();
        let (raw, after) = rest.split_at(next.map_or(rest.len(), |next| next.start() + 1));
        if CONTENT_TYPE.find_iter(raw).nth(input.max_nesting).is_some() {
            let message =
                format!("the message nests more parts than the limit of {} (SHINCHAKU_MAX_NESTING)", input.max_nesting);
            return Err(Failure::new(Reason::TooLarge, message));
        }
        input.budget().check(tree_size(raw))?;
        let message =
            MessageParser::default().parse(raw).ok_or_else(|| unreadable("the mail message cannot be read"))?;
        input.budget().check(message.html_bodies().map(|part| part.len().saturating_mul(ESCAPED)).sum())?;
        items.add(draft(&message, &zone, &mut warnings))?;
        rest = after.trim_ascii_start();
    }
    Ok(items.into_reading("mail", warnings))
}

/// An estimate of the memory that a parsed message takes. Each line may be a header or begin a part, and each comma or
/// semicolon may add an address or a parameter.
fn tree_size(raw: &[u8]) -> usize {
    let (lines, members) = (memchr::memchr_iter(b'\n', raw).count(), memchr::memchr2_iter(b',', b';', raw).count());
    raw.len() + lines * LINE_BYTES + members * 2 * VALUE_BYTES
}

fn draft(message: &Message<'_>, zone: &TimeZone, warnings: &mut Warnings) -> Draft {
    let written = message.header_raw("Date").map(html::collapse);
    let published = written.as_deref().and_then(|written| date::parse(written, zone));
    if let Some(written) = written.filter(|_| published.is_none()) {
        warnings.add_example("a date could not be read", &written);
    }
    if let Some(attachment) = message.attachments().find(|part| part.content_id().is_none()) {
        warnings.add_example("attachments were left out", attachment.attachment_name().unwrap_or("one without a name"));
    }
    if message.html_bodies().any(|part| part.is_encoding_problem) {
        warnings.add("the message is cut off, or its transfer encoding is damaged");
    }
    let senders = message.from().into_iter().flat_map(|senders| senders.iter());
    let archived = message.header_raw("Archived-At").map(|header| header.trim().trim_matches(['<', '>']));
    Draft {
        id: message.message_id().map(str::to_owned),
        link: archived.and_then(|archived| link::web(archived, None)).map(String::from),
        title: message.subject().map(str::to_owned),
        content: Some(message.html_bodies().filter_map(body).collect()),
        authors: senders.filter_map(|sender| sender.name().or(sender.address())).map(str::to_owned).collect(),
        categories: message.keywords().as_text_list().into_iter().flatten().map(|word| word.to_string()).collect(),
        published,
        mail: headers(message),
        ..Draft::default()
    }
}

fn headers(message: &Message<'_>) -> Option<Box<MailHeaders>> {
    let bracketed = |name: &'static str| {
        let parts = message.header_raw(name).unwrap_or_default().split('<').skip(1);
        parts.filter_map(|part| unfolded(part.split_once('>')?.0))
    };
    let from = message.from().and_then(|senders| senders.first()?.address()).and_then(unfolded);
    let can_be_opened = |address: &String| address.starts_with("mailto:") || link::web(address, None).is_some();
    let headers = MailHeaders {
        from: from.or_else(|| bracketed("Return-Path").next()),
        list_id: bracketed("List-Id").last().or_else(|| unfolded(message.header_raw("List-Id")?)),
        list_unsubscribe: bracketed("List-Unsubscribe").filter(can_be_opened).take(MOST_UNSUBSCRIBE_LINKS).collect(),
    };
    (headers != MailHeaders::default()).then(|| Box::new(headers))
}

/// An address without the white space of a folded header. `None` if it is empty or too long to be one.
fn unfolded(text: &str) -> Option<String> {
    let address = text.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "");
    (1..=LONGEST_ADDRESS).contains(&address.len()).then_some(address)
}

fn body(part: &MessagePart<'_>) -> Option<String> {
    match &part.body {
        PartType::Html(markup) => Some(markup.to_string()),
        PartType::Text(text) => Some(format!("<p>{}</p>", html::from_text(text))),
        _ => None,
    }
}
