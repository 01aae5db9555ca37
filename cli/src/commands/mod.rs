//! The commands: what each is called, and what it needs in order to run.

/// Reads an argument as a variant of an enum of words, and offers those words to `--help` and to completions.
macro_rules! one_of {
    ($words:expr, $type:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new($words.iter().map(|word| word.as_str())),
            |word| word.parse::<$type>(),
        )
    };
}

mod admin;
mod listing;
mod manual;
mod news;
mod probes;
mod serve;
mod sources;

use std::sync::Arc;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, Parser, Subcommand};
use shinchaku_shared::settings::Settings;

use crate::client::{Need, session};
use crate::terminal::Terminal;

/// The end of a command's `--help`.
fn examples(lines: &[&str]) -> String {
    let heading = *clap::builder::Styles::default().get_header();
    let lines: String = lines.iter().map(|line| format!("\n  shinchaku {line}")).collect();
    format!("{heading}Examples:{heading:#}{lines}")
}

#[derive(Parser)]
#[command(name = "shinchaku", version, about, long_about = None, max_term_width = 120)]
#[command(after_help = examples(&["serve --demo", "add https://example.com/news/", "poll", "entries", "why"]))]
pub(crate) struct Arguments {
    /// Print JSON: one object, or one a line for a list
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,

    #[command(subcommand)]
    pub(crate) command: Command,

    #[command(flatten)]
    pub(crate) settings: Settings,
}

impl Arguments {
    /// Reads the command line, or exits with help or a usage error.
    pub(crate) fn read() -> Self {
        Arguments::try_parse().unwrap_or_else(|error| {
            let root = Arguments::command();
            let named = std::env::args_os().skip(1).find_map(|word| root.find_subcommand(word));
            if error.kind() == ErrorKind::DisplayHelp && named.is_some_and(|command| command.get_name() != "serve") {
                // The settings would bury a command's own options, so only the first page and `serve` list them all.
                let hide_rare = |flag: Arg| if flag.is_hide_short_help_set() { flag.hide(true) } else { flag };
                root.mut_args(hide_rare).get_matches();
            }
            error.exit()
        })
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Serve(serve::Serve),
    Add(sources::Add),
    Edit(sources::Edit),
    Remove(sources::Remove),
    /// Stop polling a source, and keep its entries
    #[command(after_help = examples(&["pause 3"]))]
    Pause(sources::Named),
    /// Poll a paused source again
    #[command(after_help = examples(&["resume 3"]))]
    Resume(sources::Named),
    Sources(sources::Sources),
    Import(sources::Import),
    Export(sources::Export),
    Poll(news::PollNow),
    Entries(news::Entries),
    Log(news::Log),
    Why(news::AskWhy),
    Audit(news::AuditNow),
    Report(news::WriteReport),
    #[command(subcommand)]
    Topic(news::Topics),
    Skipped(news::Skipped),
    Repair(sources::RepairSource),
    /// Show totals, the sources that need attention, queues and workers
    #[command(after_help = examples(&["status", "status --server http://127.0.0.1:7180"]))]
    Status,
    Push(news::Push),
    #[command(subcommand)]
    Notify(admin::Notify),
    #[command(subcommand)]
    Feed(admin::Feeds),
    #[command(subcommand)]
    Dead(admin::Dead),
    #[command(subcommand)]
    Token(admin::Tokens),
    #[command(subcommand)]
    Reader(admin::Readers),
    MoveDatabase(admin::MoveDatabase),
    Parse(probes::Parse),
    Discover(probes::DiscoverSite),
    Robots(probes::Robots),
    Sitemap(probes::Sitemap),
    #[command(hide = true)]
    Completions(manual::Completions),
    #[command(hide = true)]
    Man(manual::Man),
}

impl Command {
    pub(crate) async fn run(self, settings: Arc<Settings>, terminal: &mut Terminal) -> Result<()> {
        macro_rules! with_api {
            ($need:expr, $work:expr) => {
                session(settings, $need, terminal, Box::new($work)).await
            };
            ($need:expr => $command:expr) => {
                with_api!($need, |api, terminal| Box::pin($command.run(api, terminal)))
            };
        }
        match self {
            Command::Serve(serve) => serve.run(settings, terminal).await,
            Command::Add(add) => with_api!(add.need() => add),
            Command::Edit(edit) => with_api!(edit.need() => edit),
            Command::Remove(remove) => with_api!(Need::Write => remove),
            Command::Pause(named) => with_api!(Need::Write => named.paused(true)),
            Command::Resume(named) => with_api!(Need::Write => named.paused(false)),
            Command::Sources(sources) => with_api!(Need::Read => sources),
            Command::Import(import) => {
                let upload = import.read()?;
                with_api!(upload.need() => upload)
            }
            Command::Export(export) => with_api!(Need::Read => export),
            Command::Poll(poll) => with_api!(Need::Fetch => poll),
            Command::Entries(entries) => with_api!(Need::Read => entries),
            Command::Log(log) => with_api!(Need::Read => log),
            Command::Why(why) => with_api!(Need::Read => why),
            Command::Report(report) => with_api!(Need::Read => report),
            Command::Topic(topics) => with_api!(topics.need() => topics),
            Command::Skipped(skipped) => with_api!(Need::Read => skipped),
            Command::Audit(audit) => with_api!(Need::Fetch => audit),
            Command::Repair(repair) => with_api!(Need::Fetch => repair),
            Command::Status => with_api!(Need::Read, |api, terminal| Box::pin(admin::status(api, terminal))),
            Command::Push(push) => {
                let upload = push.read(&settings)?;
                with_api!(Need::Write => upload)
            }
            Command::Notify(notify) => with_api!(notify.need() => notify),
            Command::Feed(feeds) => with_api!(feeds.need() => feeds),
            Command::Dead(dead) => with_api!(dead.need() => dead),
            Command::Token(tokens) => with_api!(tokens.need() => tokens),
            Command::Reader(readers) => with_api!(readers.need() => readers),
            Command::MoveDatabase(command) => command.run(&settings, terminal).await,
            Command::Parse(parse) => parse.run(settings, terminal).await,
            Command::Discover(discover) => discover.run(settings, terminal).await,
            Command::Robots(robots) => robots.run(settings, terminal).await,
            Command::Sitemap(sitemap) => sitemap.run(settings, terminal).await,
            Command::Completions(completions) => completions.run(terminal),
            Command::Man(man) => man.run(terminal),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_examples(command: &clap::Command, path: &str) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<&str> = help.lines().skip(1).map(str::trim).collect();
        assert!(command.get_about().is_some() && !examples.is_empty(), "`{path} --help` lacks its text or an example");
        for example in examples {
            assert!(example.starts_with(path), "{example}");
            let typed = example.split(['<', '>', '|']).next().unwrap();
            let words = typed.split('\'').enumerate().flat_map(|(index, part)| match index % 2 {
                0 => part.split_whitespace().collect(),
                _ => vec![part],
            });
            if let Err(error) = Arguments::try_parse_from(words) {
                panic!("{example}: {error}");
            }
        }
        command.get_subcommands().for_each(|inner| check_examples(inner, &format!("{path} {}", inner.get_name())));
    }

    #[test]
    fn every_help_has_an_example_that_is_correct_usage() {
        Arguments::command().debug_assert();
        check_examples(&Arguments::command(), "shinchaku");
    }
}
