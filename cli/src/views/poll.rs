//! Poll records.

use shinchaku_records::Poll;
use shinchaku_shared::figures::{count, number, size};
use shinchaku_shared::message::JobKind;
use shinchaku_shared::outcome::{Blame, Outcome, Reason, RobotsDecision};

use super::cell;
use crate::terminal::text::fit;
use crate::terminal::{Column, Span, Table, Terminal, Tone};

/// The width of the longest outcome, and of the space after it.
const OUTCOME: usize = 11;
/// How much of a response the log shows; `--json` has all that was kept.
const EXCERPT: usize = 120;

pub(crate) fn outcome(poll: &Poll) -> (Tone, &'static str) {
    let tone = match poll.outcome {
        Some(Outcome::New | Outcome::Updated) => Tone::Good,
        Some(Outcome::Failed) => Tone::Bad,
        Some(Outcome::Blocked | Outcome::Empty) => Tone::Doubt,
        Some(Outcome::Filtered | Outcome::Unchanged) | None => Tone::Plain,
    };
    (tone, poll.outcome.map_or("running", Outcome::as_str))
}

/// What it found, or why it found nothing, in a few words.
pub(crate) fn summary(poll: &Poll) -> String {
    if !poll.is_good() {
        return poll.reason.map(|reason| reason.to_string()).unwrap_or_default();
    }
    if poll.kind == JobKind::Article {
        return "read".into();
    }
    let counts = [
        (poll.new, "new"),
        (poll.new.saturating_sub(poll.matched), "hidden by the filter"),
        (poll.updated, "edited"),
        (poll.skipped, "left out"),
    ];
    let counted =
        counts.iter().filter(|(amount, _)| *amount > 0).map(|(amount, what)| format!("{} {what}", number(*amount)));
    let parts: Vec<String> = match poll.reason {
        Some(Reason::NotModified) => Some("not modified".to_owned()),
        Some(Reason::SameBody) => Some("same body".to_owned()),
        _ => poll.items.map(|items| count(items, "item", "items")),
    }
    .into_iter()
    .chain(counted)
    .collect();
    parts.join(", ")
}

/// What a person should know beyond the outcome.
fn remarks(poll: &Poll) -> Vec<Span> {
    let cause = poll.message.as_ref().filter(|_| !poll.is_good()).map(Span::from);
    let blame = poll.blame.filter(|_| poll.reason.is_some_and(Reason::is_network)).map(|blame| match blame {
        Blame::Us => "The control source failed too, so the fault is on our side.".into(),
        Blame::Site => "The control source works, so the fault is the site's.".into(),
    });
    let gap = poll.gap.map(|gap| {
        let (from, to) = (gap.from.plain(), gap.to.plain());
        match gap.filled {
            true => format!("gap from {from} to {to}, filled from older pages").into(),
            false => Tone::Doubt.of(format!("gap: entries from {from} to {to} may have been missed")),
        }
    });
    let warnings = poll.warnings.iter().map(|warning| Tone::Doubt.of(format!("warning: {warning}")));
    [cause, blame, gap, poll.audit.as_ref().map(|audit| format!("audit: {}", audit.message).into())]
        .into_iter()
        .flatten()
        .chain(warnings)
        .collect()
}

/// What the log adds: the start of a response that could not be used, a reason for not obeying robots.txt, and the
/// record in the archive.
fn evidence(poll: &Poll) -> impl Iterator<Item = Span> {
    let excerpt = poll.excerpt.as_deref().map(|excerpt| excerpt.split_whitespace().collect::<Vec<_>>().join(" "));
    let sent = excerpt.filter(|text| !text.is_empty()).map(|text| format!("the site sent: {}", fit(&text, EXCERPT)));
    let overridden = poll.robots.as_ref().filter(|robots| robots.decision == RobotsDecision::Overridden);
    let reason = overridden.and_then(|robots| Some(format!("robots.txt was ignored: {}", robots.note.as_ref()?)));
    let archived = poll.warc.as_ref().map(|warc| format!("archived in {} at byte {}", warc.file, warc.offset));
    sent.into_iter().chain(reason).chain(archived).map(|line| Tone::Faint.of(line))
}

/// A line, and one more for each remark.
pub(crate) fn show(terminal: &mut Terminal, poll: &Poll) {
    let (tone, word) = outcome(poll);
    let place = poll.url.clone().unwrap_or_else(|| format!("source {}", poll.source));
    terminal.spans(&[
        tone.of(format!("{word:OUTCOME$}")),
        place.into(),
        Tone::Faint.of(format!("  {}", summary(poll))),
    ]);
    for remark in remarks(poll) {
        terminal.spans(&[" ".repeat(OUTCOME).into(), remark]);
    }
}

pub(crate) fn log(polls: &[Poll]) -> Table {
    use Column::{Left, Right};
    let columns = [Left("TIME"), Right("SOURCE"), Left("OUTCOME"), Right("HTTP"), Right("SIZE"), Left("DETAIL")];
    let rows = polls.iter().flat_map(|poll| {
        let (tone, word) = outcome(poll);
        let origin = [
            poll.pushed.then(|| "pushed".to_owned()),
            (poll.polls > 1).then(|| count(poll.polls, "poll", "polls")),
            (poll.kind != JobKind::Poll).then(|| poll.kind.to_string()),
            poll.url.clone().filter(|_| !poll.is_own()),
        ];
        let mut detail = origin.into_iter().flatten().chain([summary(poll)]).collect::<Vec<_>>().join(": ");
        detail.extend(poll.fetcher.as_ref().map(|fetcher| format!(" (by {fetcher})")));
        let time = poll.at.local().strftime("%Y-%m-%d %H:%M:%S %Z").to_string();
        let row = [
            time.into(),
            cell(Some(poll.source)),
            tone.of(word),
            cell(poll.status),
            cell(poll.bytes.map(size)),
            detail.into(),
        ];
        let below = remarks(poll).into_iter().chain(evidence(poll)).map(|remark| {
            let mut row: [Span; 6] = Default::default();
            row[5] = remark;
            row
        });
        [row].into_iter().chain(below)
    });
    Table::new(columns, rows)
}
