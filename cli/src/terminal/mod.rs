//! Standard output for results, standard error for all else, and the exit status.

mod line;
mod table;
pub(crate) mod text;

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

pub(crate) use line::{Span, Tone};
use serde::Serialize;
pub(crate) use table::{Column, Table};

/// Results are written once this many bytes have gathered.
const BUFFER: usize = 64 << 10;

/// What one of the two output streams can show.
#[derive(Clone, Copy)]
struct Screen {
    colour: bool,
    /// `None` for a pipe or a file, where nothing is cut.
    width: Option<usize>,
}

impl Screen {
    fn of(stream: impl AsFd + IsTerminal) -> Self {
        let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        let width = rustix::termios::tcgetwinsize(&stream).ok().map(|size| usize::from(size.ws_col));
        Screen { colour: stream.is_terminal() && !plain, width: width.filter(|width| *width > 0) }
    }
}

/// Printing never fails a command halfway: a write error is kept, and [`Terminal::finish`] tells of it.
pub(crate) struct Terminal {
    json: bool,
    output: Screen,
    notes: Screen,
    pending: Vec<u8>,
    write_error: Option<io::Error>,
    failed: bool,
}

impl Terminal {
    pub(crate) fn new(json: bool) -> Self {
        let (output, notes) = (Screen::of(io::stdout()), Screen::of(io::stderr()));
        Terminal { json, output, notes, pending: Vec::new(), write_error: None, failed: false }
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints a record as JSON if that was asked for, and otherwise lets `view` show it.
    pub(crate) fn show<T: Serialize>(&mut self, record: &T, view: impl FnOnce(&mut Terminal, &T)) {
        if self.json { self.json(record) } else { view(self, record) }
    }

    pub(crate) fn json(&mut self, record: &impl Serialize) {
        match serde_json::to_string(record) {
            Ok(json) => self.verbatim(format!("{}\n", text::clean_json(&json)).as_bytes()),
            Err(error) => self.write_error = Some(error.into()),
        }
    }

    pub(crate) fn line(&mut self, text: impl Into<Span>) {
        self.spans(&[text.into()]);
    }

    pub(crate) fn spans(&mut self, spans: &[Span]) {
        self.verbatim(line::render(spans, self.output.colour).as_bytes());
    }

    pub(crate) fn table(&mut self, table: &Table) {
        table.lines(self.output.width).for_each(|line| self.spans(&line));
    }

    /// Prints a file that may hold publishers' text: cleaned on a terminal, and unchanged into a pipe or a file.
    pub(crate) fn document(&mut self, bytes: &[u8]) {
        if io::stdout().is_terminal() {
            String::from_utf8_lossy(bytes).lines().for_each(|line| self.line(line));
        } else {
            self.verbatim(bytes);
        }
    }

    /// Prints bytes that hold no outsider's text.
    pub(crate) fn verbatim(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= BUFFER {
            self.flush();
        }
    }

    pub(crate) fn flush(&mut self) {
        if self.write_error.is_none() && !self.pending.is_empty() {
            let mut output = io::stdout().lock();
            self.write_error = output.write_all(&self.pending).and_then(|()| output.flush()).err();
        }
        self.pending.clear();
    }

    /// Whether nobody reads the results any more, so that a long list can end early.
    pub(crate) fn is_closed(&self) -> bool {
        self.write_error.is_some()
    }

    pub(crate) fn note(&mut self, text: impl Into<Span>) {
        self.note_spans(&[text.into()]);
    }

    pub(crate) fn warn(&mut self, text: &str) {
        self.note_spans(&[Tone::Doubt.of("warning: "), text.into()]);
    }

    pub(crate) fn error(&mut self, text: &str) {
        self.note_spans(&[Tone::Bad.of("error: "), text.into()]);
    }

    pub(crate) fn note_table(&mut self, table: &Table) {
        table.lines(self.notes.width).for_each(|line| self.note_spans(&line));
    }

    fn note_spans(&mut self, spans: &[Span]) {
        self.flush();
        // With standard error gone, there is nowhere to tell of that.
        let _ = io::stderr().write_all(line::render(spans, self.notes.colour).as_bytes());
    }

    /// Asks a question whose default is no. `None` when there is no person to ask.
    pub(crate) async fn confirm(&mut self, question: &str) -> Option<bool> {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return None;
        }
        self.flush();
        let _ = write!(io::stderr(), "{} [y/N] ", text::clean(question));
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()?.ok()).await.ok().flatten();
        Some(answer.is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
    }

    /// Makes the exit status 1.
    pub(crate) fn fail(&mut self) {
        self.failed = true;
    }

    /// Writes what is left. A reader that went away early is no failure; a full disk is.
    pub(crate) fn finish(mut self) -> ExitCode {
        self.flush();
        if let Some(error) = self.write_error.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            self.error(&format!("cannot write to standard output: {error}"));
            self.failed = true;
        }
        if self.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
