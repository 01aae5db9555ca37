//! `audit`.

use std::collections::HashMap;

use anyhow::Result;
use clap::Args;
use shinchaku_records::{AskedPolls, Audit, PollRequest, Verdict};
use shinchaku_shared::figures::count;

use super::await_polls;
use crate::client::Api;
use crate::commands::examples;
use crate::terminal::{Terminal, Tone};

/// The width of the longest verdict, and of the space after it.
const VERDICT: usize = 11;

/// Compare sources with their sites now, and store what they lack
///
/// Each source is first polled in full. The exit status is 1 if one is behind its site.
#[derive(Args)]
#[command(after_help = examples(&["audit --all", "audit 3 --json"]))]
pub(crate) struct AuditNow {
    /// Ids, URLs or names [default: all]
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,

    /// Audit every source
    #[arg(long, conflicts_with = "sources")]
    all: bool,
}

impl AuditNow {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let mut request = PollRequest { sources: Vec::new(), all: self.all };
        for named in &self.sources {
            request.sources.push(api.source(named).await?.id);
        }
        let AskedPolls { ids } = api.post("/audits", &request).await?;
        let mut polled = Vec::new();
        let audits = await_polls(api, terminal, ids, |_, poll| polled.push((poll.source, poll.at))).await?;
        let mut audits: HashMap<_, _> = audits.into_iter().map(|audit| (audit.source, audit)).collect();
        if polled.is_empty() && !terminal.wants_json() {
            terminal.note("There is no source to audit. `shinchaku add URL` adds one.");
        }
        for (source, at) in polled {
            let message = "it was changed or polled meanwhile; audit it again".into();
            let audit = audits.remove(&source).unwrap_or(Audit { source, at, message, ..Audit::default() });
            if audit.verdict == Verdict::Behind {
                terminal.fail();
            }
            terminal.show(&audit, show);
        }
        Ok(())
    }
}

fn show(terminal: &mut Terminal, audit: &Audit) {
    let tone = match audit.verdict {
        Verdict::Agrees => Tone::Good,
        Verdict::Behind => Tone::Bad,
        Verdict::Unchecked => Tone::Plain,
    };
    let stored =
        if audit.new > 0 { format!("  {} stored", count(audit.new, "entry", "entries")) } else { String::new() };
    terminal.spans(&[
        tone.of(format!("{:VERDICT$}", audit.verdict)),
        format!("source {}: {}", audit.source, audit.message).into(),
        Tone::Faint.of(stored),
    ]);
}
