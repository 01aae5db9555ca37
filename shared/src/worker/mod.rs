//! The frame around a stage: what it is given, and the `main` of its binary.

mod health;
mod heartbeat;
mod program;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::watch;

pub use self::program::main;
use crate::process::Shutdown;
use crate::queue::Queue;
use crate::settings::Settings;

/// A stage at work. It is boxed so that its code is compiled once, in its own crate, and not again in each program.
pub type Running = BoxFuture<'static, anyhow::Result<()>>;

/// All that a stage is given, in a cluster and in one process alike.
#[derive(Clone)]
pub struct Stage {
    pub settings: Arc<Settings>,
    pub queue: Queue,
    pub shutdown: Shutdown,
    trouble: watch::Sender<Option<String>>,
}

impl Stage {
    pub fn new(settings: Arc<Settings>, queue: Queue, shutdown: Shutdown) -> Stage {
        Stage { settings, queue, shutdown, trouble: watch::Sender::default() }
    }

    /// The stages of one process share one of these.
    pub fn in_process(settings: Arc<Settings>, shutdown: Shutdown) -> Stage {
        Stage::new(settings, Queue::in_process(), shutdown)
    }

    /// Sets or clears what this worker's heartbeats give as its trouble.
    pub fn set_trouble(&self, trouble: Option<String>) {
        self.trouble.send_replace(trouble);
    }

    /// What keeps this process from doing all of its work: the queue's trouble, or else its own.
    pub fn trouble(&self) -> Option<String> {
        self.queue.trouble().or_else(|| self.trouble.borrow().clone())
    }
}
