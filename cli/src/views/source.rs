//! Sources.

use shinchaku_records::Source;
use shinchaku_shared::figures::number;
use shinchaku_shared::message::Kind;

use super::{cell, listed, poll, relative, seconds};
use crate::terminal::{Column, Table, Terminal, Tone};

/// Says what was done to a source.
pub(crate) fn headline(terminal: &mut Terminal, done: &str, source: &Source) {
    let id = Tone::Faint.of(format!(" (source {})", source.id));
    terminal.spans(&[format!("{done} ").into(), Tone::Strong.of(source.label()), id]);
}

/// Its address, every option that is set, and its schedule.
pub(crate) fn details(terminal: &mut Terminal, source: &Source) {
    let options = &source.options;
    let interval = source.interval_seconds.map(|interval| match &source.interval_reason {
        Some(reason) => format!("{} ({reason})", seconds(interval)),
        None => seconds(interval),
    });
    let renders_polls = source.kind == Kind::Page && !options.plain_polls;
    let rendered = if renders_polls { "yes" } else { "audits and articles; polls need no browser" };
    terminal.table(&Table::fields([
        ("url", source.url.clone()),
        ("mail address", source.mail_address.clone()),
        ("kind", Some(source.kind.to_string())),
        ("why", source.choice.as_ref().and_then(|choice| choice.reason.clone())),
        ("site", source.site.clone().filter(|site| Some(site) != source.url.as_ref())),
        ("terms of use", source.choice.as_ref().and_then(|choice| choice.terms.clone())),
        ("select", options.select.clone()),
        ("select link", options.select_link.clone()),
        ("select title", options.select_title.clone()),
        ("select date", options.select_date.clone()),
        ("allow empty", options.allow_empty.then(|| "yes".into())),
        ("ignore params", listed(&options.ignore_params)),
        ("time zone", options.time_zone.clone()),
        ("tags", listed(&options.tags)),
        ("include", listed(&options.include)),
        ("exclude", listed(&options.exclude)),
        ("query", options.query.clone()),
        ("headers", listed(&options.headers)),
        ("proxy", options.proxy.clone()),
        ("ignore robots", options.ignore_robots.clone()),
        ("control", options.control.then(|| "yes".into())),
        ("external", options.external.then(|| "yes".into())),
        ("full text", options.full_text.then(|| "yes".into())),
        ("archive", options.archive.then(|| "yes".into())),
        ("render", options.render.then(|| rendered.into())),
        ("window", source.window_seconds.map(seconds)),
        ("interval", interval),
        ("next poll", next_poll(source)),
        ("last audit", source.last_audit.as_ref().map(|audit| format!("{}: {}", relative(audit.at), audit.message))),
    ]));
    source.doubt.iter().for_each(|doubt| terminal.line(Tone::Doubt.of(format!("doubtful: {}", doubt.message))));
    source.warnings.iter().for_each(|warning| terminal.warn(warning));
}

fn next_poll(source: &Source) -> Option<String> {
    if source.paused {
        return Some("paused".into());
    }
    source.next_poll.map(|time| if time <= shinchaku_shared::time::Time::now() { "due".into() } else { relative(time) })
}

pub(crate) fn table(sources: &[Source]) -> Table {
    use Column::{Elastic, Left, Right};
    let columns =
        [Right("ID"), Elastic("NAME"), Left("KIND"), Right("ENTRIES"), Left("LAST POLL"), Left("NEXT"), Elastic("URL")];
    let rows = sources.iter().map(|source| {
        let last = source.last_poll.as_ref().map_or(Tone::Faint.of("never"), |last| {
            let (tone, word) =
                if last.is_good() && source.doubt.is_some() { (Tone::Doubt, "doubtful") } else { poll::outcome(last) };
            tone.of(format!("{word}, {}", relative(last.at)))
        });
        [
            cell(Some(source.id)),
            cell(source.name.as_ref()),
            source.kind.as_str().into(),
            number(source.entries).into(),
            last,
            cell(next_poll(source)),
            cell(source.url.as_ref()),
        ]
    });
    Table::new(columns, rows)
}
