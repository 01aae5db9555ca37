//! Whether a feed's window has passed by between two polls.

use std::collections::HashSet;

use shinchaku_records::Gap;
use shinchaku_shared::ids::Cursor;
use shinchaku_shared::time::Time;

/// An entry that stands in a document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub entry: Cursor,
    pub date: Option<Time>,
}

/// The period in which entries may have been missed, if `after` shares none with `before`, pinned ones aside.
///
/// `new` is how many of `after` were not stored yet; `last_good` is when `before` was last known to be current.
pub fn passed_by(before: &[Mark], after: &[Mark], new: u64, last_good: Time, at: Time) -> Option<Gap> {
    if before.is_empty() || new == 0 {
        return None;
    }
    let present: HashSet<Cursor> = after.iter().map(|mark| mark.entry).collect();
    let (stayed, left): (Vec<&Mark>, Vec<&Mark>) = before.iter().partition(|mark| present.contains(&mark.entry));
    // Many old entries that outlast newer ones are a ranking, not pins.
    if left.is_empty() || stayed.len() > (after.len() / 4).max(1) || after.len() < stayed.len() + 2 {
        return None;
    }
    let newest_date = left.iter().filter_map(|mark| mark.date).filter(|date| *date <= at).max();
    let newest_entry = left.iter().map(|mark| mark.entry).max();
    // A pinned entry stays although a newer one has left.
    let is_pinned = |mark: &&Mark| match (mark.date, newest_date) {
        (Some(date), Some(newest)) => date < newest || date > at,
        _ => Some(mark.entry) < newest_entry,
    };
    if !stayed.iter().all(is_pinned) {
        return None;
    }
    let pinned: HashSet<Cursor> = stayed.iter().map(|mark| mark.entry).collect();
    let oldest = after.iter().filter(|mark| !pinned.contains(&mark.entry)).filter_map(|mark| mark.date).min();
    let to = oldest.filter(|date| last_good < *date && *date <= at).unwrap_or(at);
    Some(Gap { from: last_good.min(to), to, filled: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(entries: impl IntoIterator<Item = i64>) -> Vec<Mark> {
        entries.into_iter().map(|entry| Mark { entry: Cursor(entry), date: Some(Time(entry * 10)) }).collect()
    }

    fn gap(before: &[Mark], after: &[Mark]) -> Option<Gap> {
        passed_by(before, after, 1, Time(205), Time(1000))
    }

    #[test]
    fn a_gap_lasts_from_the_last_good_poll_to_the_oldest_new_entry() {
        let expected = Gap { from: Time(205), to: Time(360), filled: false };
        assert_eq!(gap(&marks(1..=20), &marks(36..=55)), Some(expected));
    }

    #[test]
    fn one_shared_entry_shows_that_nothing_was_missed() {
        assert_eq!(gap(&marks(1..=20), &marks(20..=39)), None);
    }

    #[test]
    fn a_pinned_entry_does_not_hide_a_gap() {
        assert!(gap(&marks((5..=20).chain([1])), &marks((36..=51).chain([1]))).is_some());
        assert!(gap(&marks((5..=20).chain([999])), &marks((36..=51).chain([999]))).is_some());
    }

    #[test]
    fn a_first_poll_a_feed_of_one_item_and_known_entries_raise_none() {
        assert_eq!(gap(&[], &marks(1..=20)), None);
        assert_eq!(gap(&marks([1]), &marks([2])), None);
        assert_eq!(passed_by(&marks(21..=40), &marks(1..=20), 0, Time(0), Time(1000)), None);
    }

    #[test]
    fn a_ranking_raises_none() {
        assert_eq!(gap(&marks(1..=20), &marks((1..=12).chain(21..=28))), None);
    }
}
