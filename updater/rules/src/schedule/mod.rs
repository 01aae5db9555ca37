//! When to poll.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

/// What a source's polls have taught us. It is stored as JSON and rewritten by every poll, so it stays small.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {}

/// What one poll showed.
#[derive(Clone, Copy, Debug)]
pub enum Observation<'a> {
    /// A document was read.
    Read {
        /// The date of each distinct item, in no order. Empty for a sitemap, which is no window.
        dates: &'a [Option<Time>],
        new: u64,
        gap: bool,
        /// From `ttl` or `sy:updatePeriod`.
        update_period: Option<Duration>,
    },
    /// A 304, or the same body.
    Unchanged,
    /// The site failed, or we may not fetch it.
    Failed,
    /// The poll failed through no fault of the site: our network was down, or it asked us to wait and we did.
    Excused,
}

/// What a source's settings say about its schedule.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub kind: Kind,
    pub every: Option<Duration>,
    /// Whether a WebSub hub pushes its entries.
    pub pushed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub interval: Duration,
    /// Why, in a few words.
    pub reason: &'static str,
    /// How long an entry stays in the document.
    pub window: Option<Duration>,
    pub warning: Option<String>,
}

impl History {
    /// Learns from a poll. `fresh_for` is from `Cache-Control` or `Expires`.
    pub fn observe(&mut self, _at: Time, _observation: Observation<'_>, _fresh_for: Option<Duration>) {}

    /// The plan that follows from the last observation.
    pub fn plan(&self, policy: Policy) -> Plan {
        Plan { interval: policy.every.unwrap_or(Duration::from_secs(3600)), reason: "", window: None, warning: None }
    }
}

impl Plan {
    /// When to poll after a poll at `at`. `jitter` is a random number from 0 to 1.
    pub fn next(&self, at: Time, _jitter: f64) -> Time {
        at + self.interval
    }
}
