//! Seeded publishers: when each of them posts, and how many items its feed holds.

use fastrand::Rng;
use shinchaku_shared::time::Time;

pub(crate) const MINUTE: i64 = 60_000;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// 2026-01-05, a Monday.
const MONDAY: i64 = 20_458 * DAY;

/// How many days are measured.
const DAYS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Publisher {
    Dormant,
    Daily,
    OfficeHours,
    Bursts,
    SlowWire,
    FastWire,
}

/// A publisher's items, from long before the measured days until after them.
pub(crate) struct Site {
    /// Oldest first.
    pub(crate) items: Vec<Time>,
    /// The feed shows this many of the newest items.
    pub(crate) capacity: usize,
    pub(crate) start: Time,
    pub(crate) end: Time,
}

impl Publisher {
    pub(crate) const ALL: [Self; 6] =
        [Self::Dormant, Self::Daily, Self::OfficeHours, Self::Bursts, Self::SlowWire, Self::FastWire];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dormant => "dormant",
            Self::Daily => "daily",
            Self::OfficeHours => "office hours",
            Self::Bursts => "bursts",
            Self::SlowWire => "slow wire",
            Self::FastWire => "fast wire",
        }
    }

    pub(crate) fn site(self, seed: u64) -> Site {
        let random = &mut Rng::with_seed(seed * 8 + self as u64);
        let start = MONDAY + random.i64(0..7 * DAY);
        let end = start + DAYS * DAY;
        let (from, to) = (MONDAY - 56 * DAY, end + 2 * DAY);
        let days = (from..to).step_by(DAY as usize);
        let mut items: Vec<i64> = match self {
            Self::Dormant => {
                let mut items = arrivals(random, start - 800 * DAY, start - 180 * DAY, 14 * DAY);
                items.push(random.i64(start + 1..end));
                items
            }
            Self::Daily => days.map(|day| day + random.i64(8 * HOUR..10 * HOUR)).collect(),
            Self::OfficeHours => days
                .filter(|day| (day - from) / DAY % 7 < 5)
                .flat_map(|day| arrivals(random, day + 9 * HOUR, day + 17 * HOUR, 48 * MINUTE))
                .collect(),
            Self::Bursts => {
                let mut items = arrivals(random, from, to, 12 * HOUR);
                for burst in arrivals(random, from, to, 7 * DAY) {
                    items.extend((0..random.u32(10..=60)).map(|_| burst + random.i64(0..HOUR)));
                }
                items
            }
            Self::SlowWire => arrivals(random, from, to, 6 * DAY / 200),
            Self::FastWire => arrivals(random, start - 8 * DAY, to, 30 * MINUTE / 20),
        };
        items.sort_unstable();
        let capacity = if self == Self::SlowWire { 200 } else { 20 };
        Site { items: items.into_iter().map(Time).collect(), capacity, start: Time(start), end: Time(end) }
    }
}

impl Site {
    /// How many items have been published by `at`.
    pub(crate) fn published(&self, at: Time) -> usize {
        self.items.partition_point(|item| *item <= at)
    }
}

/// A Poisson process.
fn arrivals(random: &mut Rng, from: i64, to: i64, mean_spacing: i64) -> Vec<i64> {
    let after = |time: &i64| Some(time + (-(1.0 - random.f64()).ln() * mean_spacing as f64) as i64);
    std::iter::successors(Some(from), after).skip(1).take_while(|time| *time < to).collect()
}
