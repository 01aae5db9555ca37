//! `repair`.

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use serde::Serialize;
use serde_json::json;
use shinchaku_records::{Asked, Proposal, Repair, Source};
use shinchaku_shared::figures::count;

use super::Named;
use crate::client::Api;
use crate::commands::examples;
use crate::commands::news::await_polls;
use crate::error::Fault;
use crate::terminal::{Terminal, Tone};
use crate::views;

/// How many proposals are named after the best.
const RUNNERS_UP: usize = 3;

/// After a redesign or a move, propose a new selector or address
#[derive(Args)]
#[command(after_help = examples(&["repair 3", "repair 3 --yes"]))]
pub(crate) struct RepairSource {
    #[command(flatten)]
    named: Named,

    /// Apply the best proposal without asking, unless it is doubtful
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize)]
struct Repaired {
    #[serde(flatten)]
    source: Source,
    applied: bool,
    proposals: Vec<Proposal>,
}

impl RepairSource {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let mut source = api.source(&self.named.source).await?;
        let route = format!("/sources/{}", source.id);
        let Repair { proposals, tried } = api.call(Method::POST, &format!("{route}/repair")).record().await?;
        let Some(best) = proposals.first() else {
            let message = format!("another way to watch {} was not found by these checks", source.label());
            return Err(Fault { tried, ..Fault::new("not_found", message) }.into());
        };
        let for_people = !terminal.wants_json();
        if for_people {
            show(terminal, &source, best, &proposals[1..]);
        }
        if let Some(doubt) = best.candidate.doubt.as_ref().filter(|_| self.yes) {
            let advice =
                "nothing was changed; look at it with `shinchaku repair`, or name the list with `edit --select`";
            return Err(Fault::new("doubtful", format!("{}; {advice}", doubt.message)).into());
        }
        let applied = self.yes || (for_people && terminal.confirm("Apply it?").await == Some(true));
        if applied {
            let mut patch = json!({
                "kind": best.candidate.kind, "select": best.candidate.select,
                "select_link": null, "select_title": null, "select_date": null,
                "plain_polls": !best.candidate.render,
            });
            if let Some(site) = best.candidate.site.as_deref() {
                patch["site"] = site.into();
            }
            if best.candidate.doubt.is_some() {
                patch["trust"] = true.into();
            }
            if best.moved {
                patch["url"] = best.candidate.url.as_str().into();
            }
            source = api.patch(&source, &patch).await?;
            if !source.options.external {
                let asked: Asked = api.call(Method::POST, &format!("{route}/poll")).record().await?;
                await_polls(api, terminal, vec![asked.id], |_, _| {}).await?;
                source = api.get(&route).await?;
            }
        }
        terminal.show(&Repaired { source, applied, proposals }, |terminal, Repaired { source, .. }| {
            if applied {
                views::source::headline(terminal, "Repaired", source);
                source.last_poll.iter().for_each(|poll| views::poll::show(terminal, poll));
            } else {
                terminal.line(format!("Nothing was changed. `shinchaku repair {} --yes` applies it.", source.id));
            }
        });
        Ok(())
    }
}

fn show(terminal: &mut Terminal, source: &Source, best: &Proposal, others: &[Proposal]) {
    views::source::headline(terminal, "Proposal for", source);
    views::discovery::candidate(terminal, &best.candidate);
    terminal.line(format!("It finds {} that the source has already.", count(best.known.into(), "entry", "entries")));
    if !best.moved && (best.candidate.kind, &best.candidate.select) == (source.kind, &source.options.select) {
        terminal.line("That is how it is watched now.");
    }
    for Proposal { candidate, known, .. } in others.iter().take(RUNNERS_UP) {
        let place = candidate.select.as_ref().unwrap_or(&candidate.url);
        let items = count(candidate.items.into(), "item", "items");
        terminal.line(Tone::Faint.of(format!("Also possible: {} {place} ({items}, {known} known)", candidate.kind)));
    }
    terminal.line("");
}
