//! `import --discover`: its progress, and the table at its end.

use std::time::Duration;

use anyhow::Result;
use axum::http::Method;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use shinchaku_records::{Discovered, ImportQuery, Imported, Rejected};
use shinchaku_shared::figures::{count, number};

use crate::client::Api;
use crate::error::Fault;
use crate::terminal::{Column, Table, Terminal, Tone};
use crate::views::cell;

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    imported: Imported,
    /// In the order of the file.
    addresses: Vec<Discovered>,
}

pub(super) async fn run(api: &Api, terminal: &mut Terminal, file: Vec<u8>, query: &ImportQuery) -> Result<Imported> {
    let style = ProgressStyle::with_template("{spinner} Looking at the sites {bar:30} {pos}/{len}  {elapsed}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let (route, mut addresses) = (format!("/import/discover?{}", serde_urlencoded::to_string(query)?), Vec::new());
    let note_progress = |line: Discovered| {
        bar.set_length(line.total);
        bar.inc(1);
        if bar.is_hidden() {
            terminal.note(format!("{}/{} {}", addresses.len() + 1, line.total, line.url));
        }
        addresses.push(line);
    };
    api.call(Method::POST, &route).file(file, None).each_line(note_progress).await?;
    drop(bar);
    if addresses.first().is_some_and(|line| line.total > addresses.len() as u64) {
        return Err(Fault::unavailable("the server stopped before the end of the list; import it again").into());
    }
    addresses.sort_by_key(|line| line.position);
    let summary = Summary { imported: totals(&addresses), addresses };
    terminal.show(&summary, show);
    Ok(summary.imported)
}

fn totals(addresses: &[Discovered]) -> Imported {
    let mut imported = Imported::default();
    for Discovered { url, source, added, trouble, robots_override, .. } in addresses {
        match (source, added) {
            (None, _) => {
                imported.rejected.push(Rejected { url: url.clone(), cause: trouble.clone().unwrap_or_default() })
            }
            (_, true) => imported.added += 1,
            (_, false) => imported.existing += 1,
        }
        imported.robots_overrides.extend(robots_override.clone());
    }
    imported
}

fn show(terminal: &mut Terminal, Summary { imported, addresses }: &Summary) {
    use Column::{Elastic, Left, Right};
    let rows = addresses.iter().map(|line| {
        let source = line.source.as_ref();
        let state = match (source, &line.trouble) {
            (None, _) => Tone::Bad.of("not watched"),
            (_, Some(_)) => Tone::Doubt.of("needs a look"),
            (_, None) => Tone::Good.of("watched"),
        };
        let name = source.map_or(line.url.as_str(), |source| source.label());
        [cell(source.map(|it| it.id)), name.into(), cell(source.map(|it| it.kind)), state, cell(line.headline.as_ref())]
    });
    let columns = [Right("ID"), Elastic("SOURCE"), Left("KIND"), Left("STATE"), Elastic("NEWEST HEADLINE")];
    terminal.table(&Table::new(columns, rows));
    let troubled: Vec<_> = addresses.iter().filter_map(|line| Some((line, line.trouble.as_ref()?))).collect();
    let (added, known) = (count(imported.added, "source", "sources"), number(imported.existing));
    let need = count(troubled.len() as u64, "address needs", "addresses need");
    terminal.line("");
    terminal.line(format!("Added {added}; {known} already watched. {need} a look."));
    for (line, trouble) in troubled {
        terminal.line(Tone::Strong.of(format!("  {}", line.url)));
        terminal.line(format!("    {trouble}"));
        if let Some(source) = &line.source {
            terminal.spans(&[Tone::Faint.of("    next: "), format!("shinchaku repair {}", source.id).into()]);
        }
    }
}
