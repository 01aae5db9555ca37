//! Why a command failed, told to people and to programs.

use serde::Serialize;
use serde_json::json;
use shinchaku_records::{Refusal, Tried};
use shinchaku_shared::outcome::Failure;
use shinchaku_shared::settings::BadSetting;

use crate::terminal::Terminal;
use crate::views;

/// A failure with a word for programs. Any other error has the reason `internal`.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Fault {
    pub(crate) reason: String,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tried: Vec<Tried>,
}

impl Fault {
    pub(crate) fn new(reason: &str, message: impl Into<String>) -> Self {
        Fault { reason: reason.to_owned(), message: message.into(), tried: Vec::new() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Fault::new("invalid", message)
    }

    /// A server, the database or the data folder cannot be used now.
    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        Fault::new("unavailable", format!("{cause:#}"))
    }

    pub(crate) fn of(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match (error.downcast_ref::<Fault>(), error.downcast_ref::<Failure>()) {
            (Some(fault), _) => Fault { message, ..fault.clone() },
            (_, Some(failure)) => Fault::new(failure.reason.as_str(), message),
            _ if error.is::<BadSetting>() => Fault::invalid(message),
            _ => Fault::new("internal", message),
        }
    }

    pub(crate) fn is_invalid(&self) -> bool {
        self.reason == "invalid"
    }

    /// Whether the same request may work a little later.
    pub(crate) fn is_passing(&self) -> bool {
        self.reason == "unavailable"
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Fault { reason: refusal.reason, message: refusal.detail, tried: refusal.tried }
    }
}

/// A signal ended the command before its work was done.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

/// Shows the error, and makes the exit status 1.
pub(crate) fn report(error: &anyhow::Error, terminal: &mut Terminal) {
    let fault = Fault::of(error);
    terminal.fail();
    if terminal.wants_json() {
        terminal.json(&json!({ "error": fault }));
    } else {
        terminal.error(&fault.message);
        if !fault.tried.is_empty() {
            terminal.note_table(&views::discovery::tried(&fault.tried));
        }
    }
}
