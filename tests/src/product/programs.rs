//! Finding the five programs.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// `SHINCHAKU_TEST_PROGRAMS`, or else the folder that this test was built into.
static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("SHINCHAKU_TEST_PROGRAMS").map_or_else(build, PathBuf::from));

/// Cargo builds a package's programs only for that package's own tests, so they may be missing or out of date.
fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // `--examples` brings in the features of dev-dependencies, so that what was built for the tests is used again.
    cargo.current_dir(crate::project()).args(["build", "--quiet", "--workspace", "--bins", "--examples"]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    // Build scripts watch what cargo sets for a running test, and would run again.
    for name in variables(&["CARGO_PKG_", "CARGO_MANIFEST_"]) {
        cargo.env_remove(name);
    }
    let output = cargo.output().expect("cargo runs");
    assert!(output.status.success(), "the programs do not build:\n{}", String::from_utf8_lossy(&output.stderr));
    let test = std::env::current_exe().expect("the test's own path");
    test.ancestors().nth(2).expect("the test is in PROFILE/deps").to_owned()
}

/// A command for `shinchaku` or a worker, with no settings from the environment and nothing on its input.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(FOLDER.join(program));
    for name in variables(&["SHINCHAKU_"]) {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

fn variables(prefixes: &[&str]) -> impl Iterator<Item = String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}
