//! When to poll. A [`History`] learns from each poll, and gives the [`Plan`] for the next.

mod dates;
mod history;
mod plan;
mod quiet;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use history::History;
pub use plan::Plan;
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

// This module counts in whole seconds, which keeps a stored history short.
const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// What one poll showed.
#[derive(Clone, Copy, Debug)]
pub enum Observation<'a> {
    /// A document was read.
    Read {
        /// The date of each distinct item, in no order. Empty for a sitemap, which is no window.
        dates: &'a [Option<Time>],
        /// How many items have arrived since the poll before, those that a hub has pushed included.
        new: u64,
        /// Whether the window may have passed by since the poll before.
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

/// Seconds since 1970; zero for anything earlier.
fn seconds(time: Time) -> u64 {
    time.since(Time(0)).as_secs()
}

/// `value * numerator / denominator`, without overflow or division by zero.
fn scale(value: u64, numerator: u64, denominator: u64) -> u64 {
    u64::try_from(u128::from(value) * u128::from(numerator) / u128::from(denominator.max(1))).unwrap_or(u64::MAX)
}
