//! One Chromium process, started so that it cannot reach any network.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::json;
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::settings::Settings;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::devtools::{DevTools, Event};

const START_WITHIN: Duration = Duration::from_secs(60);
/// How much is kept of what Chromium prints, to explain a start that fails.
const LOG_BYTES: u64 = 16 << 10;
/// The user and group `nobody`. Chromium has no sandbox as root, so a fetcher that is root starts it as this user.
const NOBODY: u32 = 65_534;
/// Chromium reads commands from descriptor 3 and answers on 4. Only a shell can set those up without `unsafe`.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

/// What interception does not see (WebSocket, preconnect, STUN, the browser's own requests) must go to a proxy whose
/// name, like every other, does not resolve.
const NO_NETWORK: [&str; 5] = [
    "--proxy-server=http://proxy.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
];

const UNATTENDED: [&str; 16] = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--mute-audio",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-breakpad",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-background-networking",
    // The first two send multicast, and the third would ask for other addresses than the page names.
    "--disable-features=MediaRouter,WebRtcHideLocalIpsWithMdns,HttpsUpgrades,OptimizationHints,Translate",
    "--js-flags=--max-old-space-size=512",
];

pub(super) struct Chromium {
    pub devtools: DevTools,
    pub events: mpsc::Receiver<Event>,
    _process: Process,
}

/// Dropping it kills the browser with all its helpers, and then deletes its files.
struct Process {
    child: Child,
    _folder: TempDir,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

impl Chromium {
    /// Starts a browser in which every request of every page waits for an answer from us.
    pub(super) async fn start(program: &Path, settings: &Settings) -> Result<Chromium, Failure> {
        let failed = |cause: &str| {
            let message = format!("the browser {} does not start (SHINCHAKU_BROWSER): {cause}", program.display());
            Failure::new(Reason::NoBrowser, message)
        };
        let (process, input, output, log) = spawn(program, settings).map_err(|error| failed(&error.to_string()))?;
        let log = tokio::spawn(first_lines(log));
        // JSON writes a character of a page in up to six bytes.
        let longest = settings.max_document.saturating_mul(6).saturating_add(1 << 20);
        let (devtools, events) = DevTools::connect(input, output, longest);
        // On the browser's own session this covers frames of other sites and workers too.
        let started = timeout(START_WITHIN, devtools.call(None, "Fetch.enable", json!({}))).await;
        if matches!(started, Ok(Ok(_))) {
            return Ok(Chromium { devtools, events, _process: process });
        }
        drop(process);
        let log = timeout(Duration::from_secs(2), log).await.ok().and_then(Result::ok).unwrap_or_default();
        let lacks_sandbox = ["sandbox", "namespace"].iter().any(|word| log.to_lowercase().contains(word));
        if settings.browser_sandbox && lacks_sandbox {
            let message = "Chromium cannot have its sandbox here: allow it user namespaces, or else set \
                           SHINCHAKU_BROWSER_SANDBOX=false to run the scripts of watched sites without one";
            return Err(Failure::new(Reason::NoBrowser, message));
        }
        let last_line = log.lines().rfind(|line| !line.trim().is_empty()).filter(|_| started.is_ok());
        Err(failed(last_line.unwrap_or("it did not answer")))
    }
}

fn spawn(program: &Path, settings: &Settings) -> io::Result<(Process, ChildStdin, ChildStdout, ChildStderr)> {
    let folder = tempfile::Builder::new().prefix("shinchaku-browser-").tempdir()?;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WITH_PIPES]).arg(program).args(UNATTENDED).args(NO_NETWORK);
    command.arg(format!("--user-agent={}", settings.user_agent()));
    command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    command.args((!settings.browser_sandbox).then_some("--no-sandbox"));
    // Our own environment holds passwords.
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", folder.path()).env("TMPDIR", folder.path()).env("TZ", "UTC");
    if geteuid().is_root() {
        std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = Process { child: command.spawn()?, _folder: folder };
    let child = &mut process.child;
    let (Some(input), Some(output), Some(log)) = (child.stdin.take(), child.stdout.take(), child.stderr.take()) else {
        return Err(io::Error::other("its pipes are missing"));
    };
    Ok((process, ChildStdin::from_std(input)?, ChildStdout::from_std(output)?, ChildStderr::from_std(log)?))
}

/// Reads the log to its end, since a full pipe would stop the browser, and returns its start.
async fn first_lines(mut log: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = (&mut log).take(LOG_BYTES).read_to_end(&mut start).await;
    let _ = tokio::io::copy(&mut log, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}
