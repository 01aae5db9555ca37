//! Running `shinchaku`'s commands.

use std::process::Command;

use serde_json::Value;

use super::{Shinchaku, Way};
use crate::in_time;

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a command to its end.
    pub async fn of(command: Command) -> Output {
        let what = format!("the command {:?} ends", command.get_args().collect::<Vec<_>>());
        let output = in_time(&what, tokio::process::Command::from(command).kill_on_drop(true).output()).await;
        let output = output.expect("the program runs");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Each line of standard output as JSON.
    pub fn records(&self) -> Vec<Value> {
        let read = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} in the output: {self:#?}"));
        self.stdout.lines().map(read).collect()
    }
}

impl Shinchaku {
    /// `shinchaku ARGUMENTS…`, not yet run. In a cluster it can reach nothing but the updater.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program("shinchaku");
        if self.way == Way::Cluster {
            command.env_remove("SHINCHAKU_DATABASE_URL");
            command.envs(self.url().map(|url| ("SHINCHAKU_SERVER", url)));
        }
        command.args(arguments);
        command
    }

    /// Runs a command, however it ends.
    pub async fn run(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(arguments)).await
    }

    /// What a command prints with `--json`. It must exit with `status`.
    pub async fn records_with(&self, status: i32, arguments: &[&str]) -> Vec<Value> {
        let output = self.run(&[arguments, &["--json"]].concat()).await;
        assert_eq!(output.status, Some(status), "the exit status of {arguments:?}: {output:#?}");
        output.records()
    }

    /// What a command that must succeed prints with `--json`.
    pub async fn records(&self, arguments: &[&str]) -> Vec<Value> {
        self.records_with(0, arguments).await
    }

    /// The one object that a command that must succeed prints with `--json`.
    pub async fn record(&self, arguments: &[&str]) -> Value {
        let mut records = self.records(arguments).await;
        assert_eq!(records.len(), 1, "{arguments:?} printed {records:#?}");
        records.remove(0)
    }
}
