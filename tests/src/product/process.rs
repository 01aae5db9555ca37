//! A program that runs in the background.

use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::eventually_some;

/// How much of a log a failed test shows.
const SHOWN_LINES: usize = 60;

/// It is killed when this is dropped, and its log is shown if the test has failed.
pub struct Process {
    name: String,
    child: Mutex<Child>,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        let name = command.get_program().to_string_lossy().into_owned();
        let log = NamedTempFile::new().expect("a log file");
        let handle = || log.as_file().try_clone().expect("a second handle to the log");
        let child = command.stdout(handle()).stderr(handle()).spawn();
        Process { child: Mutex::new(child.unwrap_or_else(|error| panic!("cannot run {name}: {error}"))), name, log }
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// All that it has printed, on both outputs.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap_or_default()).into_owned()
    }

    pub fn is_running(&self) -> bool {
        self.status().is_none()
    }

    /// Sends a signal, unless it has ended.
    pub fn signal(&self, signal: Signal) {
        let mut child = self.child();
        if matches!(child.try_wait(), Ok(None)) {
            kill_process(Pid::from_child(&child), signal).expect("a signal to our own child");
        }
    }

    /// `kill -9`.
    pub fn kill(&self) {
        let mut child = self.child();
        let _ = child.kill().and_then(|()| child.wait());
    }

    /// Sends SIGTERM, and waits for its end.
    pub async fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.ended().await
    }

    pub async fn ended(&self) -> ExitStatus {
        eventually_some(&format!("{} ends", self.name), async || self.status()).await
    }

    fn status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("the status of our own child")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let state = self.status().map_or("running".into(), |status| status.to_string());
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("--- {} ({state})\n{}", self.name, lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"));
        }
        self.kill();
    }
}
