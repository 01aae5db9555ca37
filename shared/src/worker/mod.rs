//! The frame around a stage: what it is given, and the `main` of its binary.

use std::process::ExitCode;
use std::sync::Arc;

use crate::message::Role;
use crate::process::Shutdown;
use crate::queue::Queue;
use crate::settings::Settings;

/// All that a stage is given, in a cluster and in one process alike.
#[derive(Clone)]
pub struct Stage {
    pub settings: Arc<Settings>,
    pub queue: Queue,
    pub shutdown: Shutdown,
    trouble: tokio::sync::watch::Sender<Option<String>>,
}

impl Stage {
    /// The stages of one process share one of these.
    pub fn in_process(settings: Arc<Settings>, shutdown: Shutdown) -> Stage {
        Stage { settings, queue: Queue::in_process(), shutdown, trouble: Default::default() }
    }

    /// Sets or clears what this worker's heartbeats give as its trouble.
    pub fn set_trouble(&self, trouble: Option<String>) {
        self.trouble.send_if_modified(|known| std::mem::replace(known, trouble) != *known);
    }

    /// What keeps this process from doing all of its work: the queue's trouble, or else its own.
    pub fn trouble(&self) -> Option<String> {
        self.queue.trouble().or_else(|| self.trouble.borrow().clone())
    }
}

/// Runs a worker's binary: reads the settings, joins RabbitMQ, sends heartbeats, and runs `stage` until SIGTERM.
pub fn main<F: Future<Output = anyhow::Result<()>>>(_role: Role, _stage: impl FnOnce(Stage) -> F) -> ExitCode {
    todo!()
}
