//! A worker's signs of life, to the updater and to its own log.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Stage;
use crate::message::{Heartbeat, Role};
use crate::time::Time;

/// How often a heartbeat is sent while nothing changes.
const EVERY: Duration = Duration::from_secs(5);
/// How often trouble is looked for.
const LOOK: Duration = Duration::from_millis(250);

pub(super) struct Pulse {
    stage: Stage,
    role: Role,
    name: String,
    started: Time,
}

impl Pulse {
    pub(super) fn new(stage: Stage, role: Role) -> Pulse {
        Pulse { stage, role, name: crate::process::name(), started: Time::now() }
    }

    /// Never returns. Trouble is logged and sent when it begins, changes or ends, and not for as long as it lasts.
    pub(super) async fn run(&self) -> std::convert::Infallible {
        let mut known = None;
        let mut due = Instant::now();
        loop {
            sleep(LOOK).await;
            let trouble = self.stage.trouble();
            if known.as_ref() != Some(&trouble) {
                match &trouble {
                    Some(trouble) => tracing::warn!("{trouble}"),
                    None => tracing::info!("the {} is ready", self.role),
                }
                (known, due) = (Some(trouble), Instant::now());
            }
            if due <= Instant::now() {
                self.beat(false);
                due = Instant::now() + EVERY;
            }
        }
    }

    pub(super) fn beat(&self, leaving: bool) {
        // One that waited out an outage would be stale on arrival.
        if self.stage.queue.trouble().is_none() {
            self.stage.queue.offer(&Heartbeat {
                role: self.role,
                name: self.name.clone(),
                version: crate::VERSION.into(),
                started: self.started,
                at: Time::now(),
                trouble: self.stage.trouble(),
                leaving,
            });
        }
    }
}
