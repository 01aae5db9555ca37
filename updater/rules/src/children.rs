//! When a child sitemap is due.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::message::Child;
use shinchaku_shared::time::Time;

const DAY: Duration = Duration::from_secs(86_400);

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
}

impl Freshness {
    pub fn listed(&mut self, child: &Child) {
        (self.listed, self.date_only) = (child.lastmod, child.date_only);
    }

    pub fn read(&mut self, at: Time) {
        (self.committed, self.read) = (self.listed, Some(at));
    }

    pub fn failed(&mut self) {
        self.read = None;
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
    fn a_child_with_no_lastmod_is_always_due() {
        assert!(read_at(None, "2026-10-01").is_due());
    }
}
