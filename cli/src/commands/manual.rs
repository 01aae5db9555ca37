//! Shell completions and the man page, made from the definitions that `--help` shows.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man as Page;

use super::{Arguments, examples};
use crate::terminal::Terminal;

/// Print the script that completes commands in a shell
#[derive(Args)]
#[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/shinchaku"]))]
pub(crate) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, terminal: &mut Terminal) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "shinchaku", &mut script);
        terminal.verbatim(&script);
        Ok(())
    }
}

/// Print the man page, which covers every command
#[derive(Args)]
#[command(after_help = examples(&["man > shinchaku.1"]))]
pub(crate) struct Man {}

impl Man {
    pub(super) fn run(self, terminal: &mut Terminal) -> Result<()> {
        let root = Arguments::command().mut_args(|flag| flag.hide_env_values(true)).disable_help_subcommand(true);
        let (page, mut roff) = (Page::new(root.clone()), Vec::new());
        page.render_title(&mut roff)?;
        page.render_name_section(&mut roff)?;
        roff.extend(b".SH SYNOPSIS\n\\fBshinchaku\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH COMMANDS\n");
        describe(&root, "shinchaku", &mut roff)?;
        page.render_options_section(&mut roff)?;
        roff.extend(b".SH \"EXIT STATUS\"\n0 when done, 1 when the work failed, 2 for wrong usage.\n");
        terminal.verbatim(&roff);
        Ok(())
    }
}

/// A subsection for each command under `parent`, with its own options and its examples.
fn describe(parent: &clap::Command, path: &str, roff: &mut Vec<u8>) -> Result<()> {
    let escaped = |text: String| text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let path = format!("{path} {}", command.get_name());
        if command.has_subcommands() {
            describe(command, &path, roff)?;
            continue;
        }
        let mut command = command.clone().bin_name(&path).disable_help_flag(true);
        let usage = escaped(command.render_usage().to_string().replace("Usage: ", ""));
        let about =
            escaped(command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default());
        let sample = escaped(command.get_after_help().map(ToString::to_string).unwrap_or_default());
        let mut options = Vec::new();
        Page::new(command).render_options_section(&mut options)?;
        let options = String::from_utf8(options)?;
        let options: Vec<&str> = options.lines().filter(|line| !line.starts_with(".SH")).collect();
        roff.extend(format!(".SS \"{usage}\"\n{about}\n{}\n.PP\n.nf\n{sample}\n.fi\n", options.join("\n")).bytes());
    }
    Ok(())
}
