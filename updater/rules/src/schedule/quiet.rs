//! The part of the day in which a source does not publish.

use serde::{Deserialize, Serialize};

use super::{DAY, HOUR, MINUTE};

/// The highest accepted chance that a source which publishes round the clock left such a stretch empty.
const CHANCE: f64 = 0.01;

/// How long after its latest usual time a source is still expected to publish.
const LINGER: u64 = 45 * MINUTE;

/// The second of the UTC day at which the stretch starts, and its length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct QuietHours(u32, u32);

impl QuietHours {
    /// The longest stretch of the day that holds none of `dates` (newest first), unless chance explains it.
    pub(super) fn find(dates: &[u64]) -> Option<Self> {
        if dates.first()? - dates.last()? < DAY {
            return None;
        }
        let mut times: Vec<u64> = dates.iter().map(|date| date % DAY).collect();
        times.sort_unstable();
        times.push(times.first()? + DAY);
        let (length, start) = times.windows(2).map(|pair| (pair[1] - pair[0], pair[0])).max()?;

        // Items of the same hour are one piece of evidence.
        let occasions = dates.chunk_by(|a, b| a / HOUR == b / HOUR).count() as f64;
        let chance = occasions * (1.0 - length as f64 / DAY as f64).powf(occasions - 1.0);
        if occasions < 5.0 || chance > CHANCE {
            return None;
        }
        let length = length.checked_sub(LINGER)?;
        Some(QuietHours(u32::try_from((start + LINGER) % DAY).ok()?, u32::try_from(length).ok()?))
    }

    /// How much of a day is not quiet.
    pub(super) fn busy_time(self) -> u64 {
        DAY.saturating_sub(self.1.into())
    }

    /// How much longer the stretch lasts, if `now` is within it.
    pub(super) fn remaining(self, now: u64) -> Option<u64> {
        let elapsed = (now % DAY + DAY - u64::from(self.0) % DAY) % DAY;
        u64::from(self.1).checked_sub(elapsed)
    }
}
