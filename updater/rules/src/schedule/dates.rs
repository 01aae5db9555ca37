//! What the dates in one document say about its source.

use shinchaku_shared::time::Time;

use super::quiet::QuietHours;
use super::{DAY, MINUTE, scale, seconds};

/// How far a publisher's clock may run ahead of ours before its dates count as future ones.
const CLOCK_SKEW: u64 = 5 * MINUTE;

/// An item is pinned if it is this many times older than the newer half of the document makes likely.
const PINNED_AGE: u64 = 3;

/// The dates of a document that are not in the future.
pub(super) struct Dates {
    /// Newest first.
    past: Vec<u64>,
    /// The items that have no date, or a future one.
    others: u64,
    /// Whether the dates name days rather than instants.
    coarse: bool,
}

/// How fast items pass through a document.
pub(super) struct Flow {
    pub(super) window: u64,
    /// The mean time between two items.
    pub(super) spacing: u64,
    pub(super) quiet: Option<QuietHours>,
}

impl Dates {
    pub(super) fn new(dates: &[Option<Time>], now: u64) -> Self {
        // Zero is what a publisher's missing date often turns into.
        let plausible = 1..=now + CLOCK_SKEW;
        let mut past: Vec<u64> = dates.iter().flatten().map(|date| seconds(*date)).collect();
        past.retain(|date| plausible.contains(date));
        past.sort_unstable_by(|a, b| b.cmp(a));
        Dates { others: (dates.len() - past.len()) as u64, coarse: name_days(&past), past }
    }

    /// The latest time at which the newest item can have been published.
    pub(super) fn newest(&self) -> Option<u64> {
        self.past.first().map(|newest| newest + self.uncertainty())
    }

    /// Whether far more items claim to be later than the last read than have arrived since.
    pub(super) fn restamped(&self, last_read: u64, new: u64) -> bool {
        self.past.partition_point(|date| *date > last_read) as u64 > new.saturating_mul(2).saturating_add(4)
    }

    /// `None` if the dates are too few or too close together to tell.
    pub(super) fn flow(&self) -> Option<Flow> {
        let newest = *self.past.first()?;
        let (count, half) = (self.past.len() as u64, self.past.len() / 2);
        let half_span = (newest - self.past[half]).saturating_sub(self.uncertainty());
        let span_at_recent_rate = |items: u64| scale(half_span, items - 1, half as u64);

        let oldest_age = span_at_recent_rate(count).saturating_add(self.uncertainty()).saturating_mul(PINNED_AGE);
        let moving = self.past.partition_point(|date| newest - date <= oldest_age);
        let span = newest - self.past[moving - 1];
        let moving = moving as u64;
        // The shorter of the two follows a source that speeds up, and is not fooled by an item pinned lately.
        let dated_window = span.min(span_at_recent_rate(moving));
        // Items dated within a minute were stamped together, by an import or by the build of the feed.
        (dated_window >= MINUTE).then(|| Flow {
            window: scale(dated_window, moving - 1 + self.others, moving - 1),
            spacing: span / (moving - 1),
            quiet: if self.coarse { None } else { QuietHours::find(&self.past) },
        })
    }

    fn uncertainty(&self) -> u64 {
        if self.coarse { DAY } else { 0 }
    }
}

/// Whether all dates can be midnight in one zone, which may have a summer time.
fn name_days(dates: &[u64]) -> bool {
    let Some(first) = dates.first() else { return false };
    let mut shifts = dates.iter().map(|date| (first - date) % DAY).filter(|shift| *shift != 0);
    let one_zone = match shifts.next() {
        None => true,
        Some(shift) => {
            // Two items an hour apart are not two midnights.
            shift.min(DAY - shift) == 60 * MINUTE
                && dates.last().is_some_and(|last| first - last > DAY / 2)
                && shifts.all(|other| other == shift)
        }
    };
    one_zone && first.is_multiple_of(15 * MINUTE)
}
