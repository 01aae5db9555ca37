//! Whether an entry that is new to us is news, or was there all along.

use std::time::Duration;

use shinchaku_shared::message::{Item, Kind};
use shinchaku_shared::overlap::DATE_TOLERANCE;
use shinchaku_shared::time::{DAY, Time};

use crate::gap::Mark;

const YEAR: Duration = Duration::from_hours(365 * 24);
const MONTH: Duration = Duration::from_hours(30 * 24);
/// Midnight in any zone is a whole number of these milliseconds.
const QUARTER_HOUR: i64 = 15 * 60_000;

/// The date by which an item is placed in time.
pub fn date_of(item: &Item) -> Option<Time> {
    item.published.or(item.updated)
}

/// Whether a date lies ahead, as an event's does. It then says nothing of when its row was published.
pub fn is_ahead(date: Time, now: Time) -> bool {
    date > now + DATE_TOLERANCE
}

/// Whether something with this date may have been published after `since`. A date alone stands for its whole day.
pub fn is_after(date: Time, since: Time) -> bool {
    if date.0 % QUARTER_HOUR == 0 { date + DAY > since } else { date > since }
}

/// The date before which an unknown item has only slid into the document, as when a newer one is deleted.
///
/// Feeds often backdate what they publish, so there it must be a year old. A page's row must be a month old, and belong
/// in the older half of the list. `before` are the entries of the document before, which was current at `last_good`.
pub fn slid_in_before(kind: Kind, before: &[Mark], last_good: Time) -> Option<Time> {
    let mut dates: Vec<Time> = before.iter().filter_map(|mark| mark.date).collect();
    dates.sort_unstable();
    match kind {
        Kind::Feed => dates.last().map(|newest| (*newest).min(last_good - YEAR)),
        Kind::Page | Kind::Json => dates.get(dates.len() / 2).map(|middle| (*middle).min(last_good - MONTH)),
        Kind::Sitemap | Kind::Push => None,
    }
}

#[cfg(test)]
mod tests {
    use shinchaku_shared::ids::Cursor;

    use super::*;

    fn at(text: &str) -> Time {
        text.parse().unwrap()
    }

    #[test]
    fn a_date_alone_lasts_its_whole_day_and_a_time_does_not() {
        let poll = at("2026-08-04T10:00:00Z");
        assert!(is_after(at("2026-08-04"), poll) && is_after(at("2026-08-03T15:00:00Z"), poll));
        assert!(!is_after(at("2026-08-03"), poll) && !is_after(at("2026-08-04T09:41:07Z"), poll));
    }

    #[test]
    fn what_is_newer_than_all_before_it_has_not_slid_in_however_old() {
        let marks = |dates: [&str; 3]| dates.map(|date| Mark { entry: Cursor(1), date: Some(at(date)) });
        let bound = |kind, dates| slid_in_before(kind, &marks(dates), at("2026-08-04")).unwrap();
        assert_eq!(bound(Kind::Feed, ["2020-01-01", "2020-02-01", "2020-03-01"]), at("2020-03-01"));
        assert_eq!(bound(Kind::Feed, ["2026-06-01", "2026-07-01", "2026-08-01"]), at("2025-08-04"));
        assert_eq!(bound(Kind::Page, ["2026-05-01", "2026-06-01", "2026-08-01"]), at("2026-06-01"));
    }
}
