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
}

impl Stage {
    /// The stages of one process share one of these.
    pub fn in_process(settings: Arc<Settings>, shutdown: Shutdown) -> Stage {
        Stage { settings, queue: Queue::in_process(), shutdown }
    }

    /// Sets or clears what this worker's heartbeats give as its trouble.
    pub fn set_trouble(&self, _trouble: Option<String>) {}
}

/// Runs a worker's binary: reads the settings, joins RabbitMQ, sends heartbeats, and runs `stage` until SIGTERM.
pub fn main<F: Future<Output = anyhow::Result<()>>>(_role: Role, _stage: impl FnOnce(Stage) -> F) -> ExitCode {
    todo!()
}
