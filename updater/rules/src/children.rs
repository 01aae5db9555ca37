//! When a child sitemap is due.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::Child;
use shinchaku_shared::time::Time;

const DAY: Duration = Duration::from_secs(86_400);
/// A child is asked for this often, whatever its `lastmod` says.
const CHECK_EVERY: Duration = Duration::from_hours(7 * 24);

/// What an index says of a child, beside what we have read of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Freshness {
    listed: Option<Time>,
    date_only: bool,
    /// The `lastmod` under which it was last read.
    committed: Option<Time>,
    /// When it was last read; `None` after a failure too.
    read: Option<Time>,
    /// Whether it holds URLs that are newer than its `lastmod`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_implausible: bool,
}

impl Freshness {
    pub fn listed(&mut self, child: &Child) {
        self.is_implausible &= self.listed == child.lastmod;
        (self.listed, self.date_only) = (child.lastmod, child.date_only);
    }

    pub fn read(&mut self, at: Time) {
        (self.committed, self.read) = (self.listed, Some(at));
    }

    /// Compares its `lastmod` with the date of its newest URL.
    pub fn compare(&mut self, newest: Option<Time>) {
        self.is_implausible |= self.listed.zip(newest).is_some_and(|(listed, newest)| newest > listed + 2 * DAY);
    }

    /// Whether it is to be read although its `lastmod` has not moved.
    pub fn needs_check(&self, now: Time) -> bool {
        self.is_implausible || self.read.is_some_and(|read| now.since(read) >= CHECK_EVERY)
    }

    pub fn failed(&mut self) {
        self.read = None;
    }

    /// Makes the child due if it is on record as read after `now`, and returns whether it was.
    pub(crate) fn forget_read_after(&mut self, now: Time) -> bool {
        self.read.take_if(|read| *read > now).is_some()
    }

    pub fn is_due(&self) -> bool {
        let (Some(lastmod), Some(read)) = (self.listed, self.read) else { return true };
        self.committed != self.listed || read < if self.date_only { lastmod + DAY } else { lastmod }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_at(lastmod: Option<&str>, at: &str) -> Freshness {
        let mut freshness = Freshness::default();
        freshness.listed(&child(lastmod));
        freshness.read(at.parse().unwrap());
        freshness
    }

    fn child(lastmod: Option<&str>) -> Child {
        let date_only = lastmod.is_some_and(|text| text.len() == 10);
        let url = "https://example.com/a.xml".parse().unwrap();
        Child { url, lastmod: lastmod.map(|text| text.parse().unwrap()), date_only }
    }

    #[test]
    fn a_child_rests_until_its_lastmod_moves_or_it_fails() {
        let rested = read_at(Some("2026-10-01T08:00:00Z"), "2026-10-01T09:00:00Z");
        assert!(!rested.is_due());
        let (mut moved, mut failed) = (rested.clone(), rested);
        moved.listed(&child(Some("2026-10-01T08:30:00Z")));
        failed.failed();
        assert!(moved.is_due() && failed.is_due());
    }

    #[test]
    fn a_date_alone_keeps_a_child_due_until_that_day_is_over() {
        assert!(read_at(Some("2026-10-01"), "2026-10-01T23:00:00Z").is_due());
        assert!(!read_at(Some("2026-10-01"), "2026-10-02T00:00:01Z").is_due());
    }

    #[test]
    fn a_child_is_checked_each_week_and_at_once_if_it_is_newer_than_its_lastmod() {
        let (mut child, at) = (read_at(Some("2026-09-01"), "2026-10-01"), |day: &str| day.parse::<Time>().unwrap());
        child.compare(Some(at("2026-09-02")));
        assert!(!child.needs_check(at("2026-10-02")) && child.needs_check(at("2026-10-08")));
        child.compare(Some(at("2026-09-20")));
        assert!(child.needs_check(at("2026-10-02")));
    }

    #[test]
    fn a_child_with_no_lastmod_is_always_due() {
        assert!(read_at(None, "2026-10-01").is_due());
    }
}
