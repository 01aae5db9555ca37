//! `robots`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use shinchaku_fetcher::Probe;
use shinchaku_parser::robots::Rules;
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::settings::Settings;

use crate::commands::examples;
use crate::input;
use crate::terminal::{Terminal, Tone};

/// Tell whether robots.txt lets a URL be fetched, and by which line
#[derive(Args)]
#[command(after_help = examples(&[
    "robots https://example.com/private/report.html",
    "robots https://example.com/search --file robots.txt --agent Googlebot",
]))]
pub(crate) struct Robots {
    /// The URL in question
    url: String,

    /// Read this file, and not the site's own robots.txt
    #[arg(long)]
    file: Option<PathBuf>,

    /// The crawler to answer for
    #[arg(long, value_name = "NAME", default_value = shinchaku_shared::PRODUCT)]
    agent: String,
}

#[derive(Serialize)]
struct Answer {
    allowed: bool,
    rule: Option<String>,
    line: Option<u32>,
    /// The ground of the answer, when it is no rule.
    note: Option<String>,
}

impl Robots {
    pub(crate) async fn run(self, settings: Arc<Settings>, terminal: &mut Terminal) -> Result<()> {
        let access = input::access(&self.url)?;
        let file = match &self.file {
            // The byte after the limit shows whether the last line is whole.
            Some(path) => Ok(Some(input::read_start(path, settings.max_robots.saturating_add(1))?)),
            None => Probe::new(settings.clone()).robots(&access.home, &access).await,
        };
        let without_rule = |allowed, note: &str| Answer { allowed, rule: None, line: None, note: Some(note.into()) };
        let answer = match file {
            Ok(Some(bytes)) => {
                let rules = Rules::parse_up_to(&bytes, &self.agent, settings.max_robots);
                let found = rules.check(&access.home);
                match found.rule {
                    Some(rule) => {
                        Answer { allowed: found.allowed, rule: Some(rule.into()), line: found.line, note: None }
                    }
                    None => without_rule(found.allowed, "no rule matches"),
                }
            }
            Ok(None) => without_rule(true, "the site has no robots.txt"),
            Err(failure) if failure.reason == Reason::RobotsUnreachable => without_rule(false, &failure.message),
            Err(failure) => return Err(failure.into()),
        };
        terminal.show(&answer, |terminal, answer| {
            let verdict = if answer.allowed { Tone::Good.of("allowed") } else { Tone::Bad.of("disallowed") };
            let ground = match answer.line.zip(answer.rule.as_ref()) {
                Some((line, rule)) => format!(" by line {line}: {rule}"),
                None => format!(": {}", answer.note.as_deref().unwrap_or_default()),
            };
            terminal.spans(&[verdict, ground.into()]);
        });
        Ok(())
    }
}
