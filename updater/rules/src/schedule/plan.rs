//! From a source's history and settings to the time of its next poll.

use std::time::Duration;

use shinchaku_shared::duration::show;
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

use super::{DAY, HOUR, History, MINUTE, Policy, scale};

const POLLS_PER_WINDOW: u32 = 3;

/// The spacing of items at which a source is polled once for each. At other spacings the interval goes with the
/// square root, which gives the least total delay for a given number of requests.
const EVEN_SPACING: u64 = 15 * MINUTE;

/// How many times slower a source is polled in its quiet hours.
const QUIET_SLOWDOWN: u64 = 3;

/// How many times slower a source is polled while a hub pushes its entries.
const PUSHED_SLOWDOWN: u64 = 4;

/// Jitter moves a poll by up to one part in this many of the interval.
const JITTER_PARTS: u32 = 10;

const SHORTEST: Duration = Duration::from_secs(MINUTE);
const LONGEST: Duration = Duration::from_secs(DAY);

/// How a source is polled until its next observation.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The wait before the next poll, without jitter.
    pub interval: Duration,
    /// Why, in a few words.
    pub reason: &'static str,
    /// How long an entry stays in the document.
    pub window: Option<Duration>,
    /// Says so when the interval is too long for the window.
    pub warning: Option<String>,
}

impl History {
    /// The plan that follows from the last observation.
    pub fn plan(&self, policy: Policy) -> Plan {
        let window = self.window_of(policy.kind).map(Duration::from_secs);
        let (interval, reason) = match policy.every {
            Some(every) => (every.max(SHORTEST), "set with --every"),
            None => {
                let (interval, reason) = self.healthy_interval(policy);
                (Duration::from_secs(interval), reason)
            }
        };
        let warning = window.and_then(|window| warning(interval, window));
        // One failure costs no time, so that a short window survives it.
        let doublings = self.failures.saturating_sub(1).min(16);
        if doublings > 0 && interval < LONGEST {
            let interval = (interval * (1 << doublings)).min(LONGEST);
            return Plan { interval, reason: "backing off after failures", window, warning };
        }
        Plan { interval, reason, window, warning }
    }

    /// The interval of a source that works and has no `every`.
    pub(super) fn healthy_interval(&self, policy: Policy) -> (u64, &'static str) {
        let floor = if policy.kind == Kind::Feed { 15 * MINUTE } else { HOUR };
        let (pace, reason) = self.pace();
        let mut choice = (pace.clamp(floor, DAY), reason);

        let pushed = if policy.pushed { choice.0 * PUSHED_SLOWDOWN } else { 0 };
        for (interval, reason) in [(pushed, "a hub pushes its entries"), (self.hint(), "the site asks for it")] {
            if interval.min(DAY) > choice.0 {
                choice = (interval.min(DAY), reason);
            }
        }

        let bound = self.window_of(policy.kind).map(|window| window / u64::from(POLLS_PER_WINDOW));
        for (limit, reason) in [(bound, "three polls within its window"), (self.caution(), "shortened after a gap")] {
            if let Some(limit) = limit.filter(|limit| *limit < choice.0) {
                choice = (limit, reason);
            }
        }
        (choice.0.max(MINUTE), choice.1)
    }

    fn window_of(&self, kind: Kind) -> Option<u64> {
        self.window().filter(|_| matches!(kind, Kind::Feed | Kind::Page | Kind::Json))
    }

    fn pace(&self) -> (u64, &'static str) {
        let interval_for = |spacing: u64| spacing.saturating_mul(EVEN_SPACING).isqrt();
        let spacing = self.spacing();
        let Some(quiet) = self.quiet else {
            return (interval_for(spacing), if spacing == 0 { "its pace is not known yet" } else { "its own pace" });
        };
        let busy = interval_for(scale(spacing, quiet.busy_time(), DAY));
        // The wait leaves room for jitter, so that it does not run into the busy hours.
        let parts = u64::from(JITTER_PARTS);
        match quiet.remaining(self.polled).map(|remaining| scale(remaining, parts, parts + 1)) {
            Some(wait) if wait > busy => (wait.min(interval_for(spacing) * QUIET_SLOWDOWN), "its quiet hours"),
            _ => (busy, "its usual hours"),
        }
    }
}

fn warning(interval: Duration, window: Duration) -> Option<String> {
    let bound = window / POLLS_PER_WINDOW;
    if interval <= bound {
        return None;
    }
    let stay = format!("an entry stays for about {}", show(window));
    Some(if interval == SHORTEST {
        format!("{stay} and polls are at least a minute apart, so entries may be missed")
    } else {
        let advice = Duration::from_secs(bound.as_secs().max(MINUTE) / MINUTE * MINUTE);
        format!(
            "--every {} is too slow for the window: {stay}, so entries may be missed; use {} or less",
            show(interval),
            show(advice)
        )
    })
}

impl Plan {
    /// When to poll after a poll at `at`. `jitter` is a random number from 0 to 1.
    ///
    /// Jitter delays the poll, unless that would pass the window's bound or a day; then it brings the poll forward.
    pub fn next(&self, at: Time, jitter: f64) -> Time {
        let spread = self.interval / JITTER_PARTS;
        let bound = self.window.map_or(LONGEST, |window| (window / POLLS_PER_WINDOW).min(LONGEST));
        let latest = self.interval.saturating_add(spread).min(bound.max(self.interval));
        let early = if jitter.is_nan() { 0.0 } else { 1.0 - jitter.clamp(0.0, 1.0) };
        at + latest.saturating_sub(spread.mul_f64(early)).max(SHORTEST)
    }
}
