//! Reads archives with warcio and pywb, which `scripts/test` installs.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use shinchaku_tests::{Output, project};

async fn run(arguments: &[&str], files: &[PathBuf]) -> Output {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools").join("replay/bin/python");
    assert!(python.exists(), "{} is missing; scripts/test installs it", python.display());
    let mut command = Command::new(python);
    command.arg(project().join("tests/replay/replay.py")).args(arguments).args(files);
    let output = Output::of(command).await;
    assert_eq!(output.status, Some(0), "{output:#?}");
    output
}

/// Every record, once warcio has found all digests right.
pub(crate) async fn records(files: &[PathBuf]) -> Vec<Value> {
    run(&["records"], files).await.records()
}

/// The type and the URL of each record that holds an answer.
pub(crate) fn answers(records: &[Value]) -> Vec<String> {
    let answers = records.iter().filter(|record| record["type"] == "response" || record["type"] == "revisit");
    answers.map(|record| format!("{} {}", record["type"], record["url"]).replace('"', "")).collect()
}

/// The page as pywb shows it.
pub(crate) async fn replay(url: &str, files: &[PathBuf]) -> String {
    run(&["page", url], files).await.stdout
}
