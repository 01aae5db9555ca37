//! The ways to watch a site, and what was tried to find them.

use shinchaku_records::{Candidate, Tried};
use shinchaku_shared::figures::{count, size};
use shinchaku_shared::message::Via;

use super::{cell, entry};
use crate::terminal::{Column, Table, Terminal, Tone};

/// How many of a document's items are shown as a sample.
pub(crate) const SAMPLE: usize = 5;

pub(crate) fn candidate(terminal: &mut Terminal, candidate: &Candidate) {
    let via = match candidate.via {
        Via::Url => "the address itself",
        Via::Link => "linked from the page",
        Via::LinkHeader => "named in a Link header",
        Via::Path => "at a conventional path",
        Via::Robots => "named in robots.txt",
        Via::List => "a list on the page",
    };
    let items = count(candidate.items.into(), "item", "items");
    let about = Tone::Faint.of(format!("  {items}, {via}"));
    terminal.spans(&[Tone::Good.of(format!("{}  ", candidate.kind)), Tone::Strong.of(&candidate.url), about]);
    terminal.table(&Table::fields([
        ("title", candidate.title.clone()),
        ("select", candidate.select.clone()),
        ("why", candidate.reason.clone()),
    ]));
    candidate.doubt.iter().for_each(|doubt| terminal.line(Tone::Doubt.of(format!("doubtful: {}", doubt.message))));
    terminal.table(&entry::rows(&candidate.preview[..SAMPLE.min(candidate.preview.len())]));
}

pub(crate) fn tried(tried: &[Tried]) -> Table {
    use Column::{Elastic, Left, Right};
    let rows = tried.iter().map(|attempt| {
        let media_type = attempt.content_type.as_deref().and_then(|header| header.split(';').next());
        let bytes = cell(attempt.bytes.map(size));
        [(&attempt.url).into(), cell(attempt.status), cell(media_type), bytes, (&attempt.verdict).into()]
    });
    Table::new([Elastic("TRIED"), Right("HTTP"), Left("TYPE"), Right("SIZE"), Elastic("VERDICT")], rows)
}
