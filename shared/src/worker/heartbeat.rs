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

pub(super) struct HeartbeatSender {
    stage: Stage,
    role: Role,
    name: String,
    started: Time,
    has_browser: bool,
}

impl HeartbeatSender {
    pub(super) fn new(stage: Stage, role: Role) -> HeartbeatSender {
        let has_browser = role == Role::Fetcher && stage.settings.browser().is_some();
        HeartbeatSender { name: stage.settings.name(), stage, role, started: Time::now(), has_browser }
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
                message_version: Some(crate::codec::NEWEST_VERSION),
                politeness: self.stage.settings.politeness(),
                has_browser: self.has_browser,
            });
        }
    }
}
