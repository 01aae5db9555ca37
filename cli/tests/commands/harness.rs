//! The command on a scratch folder, and a site on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Product {
    pub(crate) folder: TempDir,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) output: String,
    pub(crate) notes: String,
}

impl Ran {
    pub(crate) fn records(&self) -> Vec<Value> {
        self.output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Product {
    pub(crate) fn new() -> Self {
        Product { folder: tempfile::tempdir().unwrap() }
    }

    /// `line` is the arguments, with spaces between them.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shinchaku"));
        command.args(line.split(' ')).current_dir(&self.folder).env_clear().stdin(Stdio::null());
        command.envs([("SHINCHAKU_HOST_DELAY", "0s"), ("SHINCHAKU_LISTEN", "127.0.0.1:0")]);
        command.env("SHINCHAKU_DATA_DIR", self.folder.path().join("data")).env("TMPDIR", self.folder.path());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        let ran = self.command(line).output().unwrap();
        let [output, notes] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: ran.status.code().unwrap(), output, notes }
    }

    /// What a command that must succeed prints with `--json`.
    pub(crate) fn records(&self, line: &str) -> Vec<Value> {
        let ran = self.run(&format!("{line} --json"));
        assert_eq!(ran.status, 0, "{line}: {ran:?}");
        ran.records()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub(crate) fn start(&self, line: &str) -> Running {
        let mut child = self.command(line).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Running { child, lines }
    }
}

/// A command that runs until it is stopped.
pub(crate) struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub(crate) fn line(&self) -> String {
        self.lines.recv_timeout(Duration::from_secs(120)).expect("another line of output")
    }

    /// Reads on until each of the texts has been printed.
    pub(crate) fn prints(&self, texts: &[&str]) {
        let mut missing = texts.to_vec();
        while !missing.is_empty() {
            let line = self.line();
            missing.retain(|text| !line.contains(text));
        }
    }

    /// Sends SIGTERM, and gives the exit status.
    pub(crate) fn stop(mut self) -> Option<i32> {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[derive(Default)]
struct Pages {
    served: HashMap<String, (StatusCode, String)>,
    requested: Vec<String>,
}

pub(crate) struct Site {
    pub(crate) origin: String,
    pages: Arc<Mutex<Pages>>,
    _runtime: tokio::runtime::Runtime,
}

impl Site {
    pub(crate) fn new() -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (origin, pages) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Pages>>::default());
        let shared = pages.clone();
        let router = axum::Router::new().fallback(move |uri: Uri| {
            let mut pages = shared.lock().unwrap();
            pages.requested.push(uri.path().to_owned());
            std::future::ready(pages.served.get(uri.path()).cloned().unwrap_or((StatusCode::NOT_FOUND, String::new())))
        });
        runtime.spawn(axum::serve(listener, router).into_future());
        Site { origin, pages, _runtime: runtime }
    }

    /// Serves `body`, with the site's origin in place of each `~`, and gives its URL.
    pub(crate) fn serve(&self, path: &str, status: u16, body: &str) -> String {
        let page = (StatusCode::from_u16(status).unwrap(), body.replace('~', &self.origin));
        self.pages.lock().unwrap().served.insert(path.to_owned(), page);
        format!("{}{path}", self.origin)
    }

    pub(crate) fn was_asked_for(&self, path: &str) -> bool {
        self.pages.lock().unwrap().requested.iter().any(|requested| requested == path)
    }
}

/// A JSON Feed with these titles, which serve as ids too.
pub(crate) fn feed<T: AsRef<str>>(titles: &[T]) -> String {
    let items = titles.iter().map(|title| serde_json::json!({ "id": title.as_ref(), "title": title.as_ref() }));
    serde_json::json!({ "version": "https://jsonfeed.org/version/1.1", "title": "Notes", "items": items.collect::<Vec<_>>() })
        .to_string()
}
