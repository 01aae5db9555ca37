//! A client of the Chrome DevTools Protocol over a pipe, where each message is JSON that ends in a NUL.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};
use shinchaku_shared::outcome::{Failure, Reason};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

use crate::lock;

/// Events beyond these are dropped. Only a page that is far over its limit of requests makes so many.
const WAITING_EVENTS: usize = 4096;

/// The callers that wait for an answer, by the id of their command. `None` once the pipe is closed.
type Callers = Mutex<Option<HashMap<u32, oneshot::Sender<Result<Value, CallError>>>>>;

pub(super) struct DevTools {
    commands: mpsc::UnboundedSender<String>,
    callers: Arc<Callers>,
    next_id: AtomicU32,
}

/// The events that a render acts on, each with its parameters.
pub(super) enum Event {
    RequestPaused(Value),
    ExceptionThrown(Value),
    DialogOpened,
    TabCrashed,
}

#[derive(Debug)]
pub(super) enum CallError {
    /// The browser has ended, or sent what cannot be read.
    Closed,
    Refused(String),
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Failure {
        let message = match error {
            CallError::Closed => "the browser crashed; the next poll starts another".to_owned(),
            CallError::Refused(cause) => format!("the browser refused a command: {cause}"),
        };
        Failure::new(Reason::RenderFailed, message)
    }
}

/// An answer if it has an id, and else an event.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Incoming {
    id: Option<u32>,
    result: Value,
    error: Option<Value>,
    method: String,
    params: Value,
}

impl DevTools {
    /// A message of more than `longest` bytes ends the connection.
    pub(super) fn connect(input: ChildStdin, output: ChildStdout, longest: usize) -> (DevTools, mpsc::Receiver<Event>) {
        let ((commands, unsent), (events, received)) = (mpsc::unbounded_channel(), mpsc::channel(WAITING_EVENTS));
        let callers = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(write(input, unsent));
        tokio::spawn(read(output, longest, callers.clone(), events));
        (DevTools { commands, callers, next_id: AtomicU32::new(1) }, received)
    }

    pub(super) fn is_connected(&self) -> bool {
        lock(&self.callers).is_some()
    }

    /// Sends a command to a tab's session, or else to the browser, and waits for its result.
    pub(super) async fn call(&self, session: Option<&str>, method: &str, params: Value) -> Result<Value, CallError> {
        let (id, (caller, answer)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        lock(&self.callers).as_mut().ok_or(CallError::Closed)?.insert(id, caller);
        self.send(id, session, method, params);
        answer.await.unwrap_or(Err(CallError::Closed))
    }

    /// Sends a command whose result is of no interest.
    pub(super) fn notify(&self, session: Option<&str>, method: &str, params: Value) {
        self.send(self.next_id.fetch_add(1, Ordering::Relaxed), session, method, params);
    }

    fn send(&self, id: u32, session: Option<&str>, method: &str, params: Value) {
        let mut command = json!({"id": id, "method": method});
        command["params"] = params;
        if let Some(session) = session {
            command["sessionId"] = session.into();
        }
        // If the browser has gone, the reader tells the callers.
        let _ = self.commands.send(command.to_string() + "\0");
    }
}

async fn write(mut input: ChildStdin, mut commands: mpsc::UnboundedReceiver<String>) {
    while let Some(command) = commands.recv().await {
        if input.write_all(command.as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn read(output: ChildStdout, longest: usize, callers: Arc<Callers>, events: mpsc::Sender<Event>) {
    let mut output = BufReader::with_capacity(64 << 10, output);
    loop {
        let mut bytes = Vec::new();
        if (&mut output).take(longest as u64).read_until(0, &mut bytes).await.is_err() || bytes.pop() != Some(0) {
            break;
        }
        // A page's text may hold half of a surrogate pair, which JSON can escape and Rust cannot hold.
        let Ok(Incoming { id, result, error, method, params }) = serde_json::from_slice(&bytes) else { continue };
        if let Some(caller) = id.and_then(|id| lock(&callers).as_mut()?.remove(&id)) {
            let refusal = error.map(|error| CallError::Refused(error["message"].as_str().unwrap_or_default().into()));
            let _ = caller.send(refusal.map_or(Ok(result), Err));
            continue;
        }
        let _ = events.try_send(match method.as_str() {
            "Fetch.requestPaused" => Event::RequestPaused(params),
            "Runtime.exceptionThrown" => Event::ExceptionThrown(params),
            "Page.javascriptDialogOpening" => Event::DialogOpened,
            "Inspector.targetCrashed" => Event::TabCrashed,
            _ => continue,
        });
    }
    *lock(&callers) = None;
}
