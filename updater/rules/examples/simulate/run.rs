//! Polls a site by one strategy, and counts what that costs and misses.

use std::time::Duration;

use fastrand::Rng;
use shinchaku_rules::audit::{AuditState, Urgency};
use shinchaku_rules::gap::{Mark, passed_by};
use shinchaku_rules::schedule::{History, Observation, Policy};
use shinchaku_shared::ids::Cursor;
use shinchaku_shared::message::Kind;
use shinchaku_shared::time::Time;

use crate::publisher::{DAY, HOUR, MINUTE, Publisher, Site};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Strategy {
    Shinchaku,
    Hourly,
    /// The mean time between the last week's entries, from 5 minutes to 24 hours.
    WeeklyMean,
}

/// What one or more runs came to.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) requests: usize,
    /// The requests of audits, which `requests` leaves out.
    pub(crate) audit_requests: usize,
    /// From publication to the first poll that saw it, for each item that was seen.
    pub(crate) delays: Vec<Duration>,
    pub(crate) lost: usize,
    /// Lost items that were not published within a reported gap.
    pub(crate) unreported: usize,
    pub(crate) gaps: usize,
    /// Gaps in which nothing was lost.
    pub(crate) false_gaps: usize,
}

impl Totals {
    pub(crate) fn add(&mut self, other: &Totals) {
        self.requests += other.requests;
        self.audit_requests += other.audit_requests;
        self.delays.extend(&other.delays);
        self.lost += other.lost;
        self.unreported += other.unreported;
        self.gaps += other.gaps;
        self.false_gaps += other.false_gaps;
    }

    pub(crate) fn delay(&self, percentile: usize) -> Duration {
        let mut delays = self.delays.clone();
        let rank = (delays.len() * percentile).div_ceil(100).saturating_sub(1);
        if delays.is_empty() { Duration::ZERO } else { *delays.select_nth_unstable(rank).1 }
    }
}

/// The sum of one run for each publisher and seed.
pub(crate) fn simulate(strategy: Strategy, publishers: &[Publisher], seeds: &[u64]) -> Totals {
    let mut total = Totals::default();
    for publisher in publishers {
        for seed in seeds {
            total.add(&run(strategy, &publisher.site(*seed), Rng::with_seed(*seed)));
        }
    }
    total
}

/// Polls until every item of the measured days is seen or lost. Only requests within those days count.
fn run(strategy: Strategy, site: &Site, mut jitter: Rng) -> Totals {
    let mut totals = Totals::default();
    let mut watcher = Watcher::default();
    let measured = site.published(site.end);
    let (mut now, mut known) = (site.start, site.published(site.start));
    while now < site.end || known < measured {
        totals.requests += usize::from(now < site.end);
        let published = site.published(now);
        let oldest = published.saturating_sub(site.capacity);
        let counted = |from: usize, to: usize| site.items.get(from..to.min(measured)).unwrap_or_default();
        totals.delays.extend(counted(known.max(oldest), published).iter().map(|item| now.since(*item)));
        let lost = counted(known, oldest);
        totals.lost += lost.len();

        let gap = if strategy == Strategy::Shinchaku { watcher.poll(site, now) } else { None };
        if strategy == Strategy::Shinchaku && now < site.end {
            totals.audit_requests += watcher.audit(site, now);
        }
        totals.unreported +=
            lost.iter().filter(|item| !gap.is_some_and(|(from, to)| (from..=to).contains(item))).count();
        totals.gaps += usize::from(gap.is_some());
        totals.false_gaps += usize::from(gap.is_some() && oldest <= known);

        known = published;
        now = match strategy {
            Strategy::Shinchaku => {
                watcher.history.plan(Policy { kind: Kind::Feed, every: None, pushed: false }).next(now, jitter.f64())
            }
            Strategy::Hourly => Time(now.0 + HOUR),
            Strategy::WeeklyMean => {
                let last_week = (published - site.published(Time(now.0 - 7 * DAY))).max(1) as i64;
                Time(now.0 + (7 * DAY / last_week).clamp(5 * MINUTE, DAY))
            }
        };
    }
    totals
}

/// What the updater keeps of a source. It sees nothing of the site but its feed.
#[derive(Default)]
struct Watcher {
    history: History,
    document: Vec<Mark>,
    last_good: Time,
    audits: AuditState,
}

impl Watcher {
    /// Audits the source if that is due, and returns the requests: its site, and the first time the feed that names it.
    fn audit(&mut self, site: &Site, now: Time) -> usize {
        self.audits.count_poll();
        let urgency = if self.history.is_unusually_silent() { Urgency::Silent } else { Urgency::Routine };
        if !self.audits.is_due(urgency, site.start, now) {
            return 0;
        }
        let requests = if self.audits.began.replace(now).is_none() { 2 } else { 1 };
        (0..requests).for_each(|_| self.audits.count_request());
        requests
    }

    /// Reads the feed, and returns the period of the gap if it shows one.
    fn poll(&mut self, site: &Site, now: Time) -> Option<(Time, Time)> {
        let published = site.published(now);
        let document: Vec<Mark> = (published.saturating_sub(site.capacity)..published)
            .map(|index| Mark { entry: Cursor(index as i64), date: Some(site.items[index]) })
            .collect();
        let stored = self.document.last().map(|mark| mark.entry);
        let new = document.iter().filter(|mark| Some(mark.entry) > stored).count() as u64;
        let last_good = std::mem::replace(&mut self.last_good, now);
        if new == 0 {
            self.history.observe(now, Observation::Unchanged, None);
            return None;
        }
        let gap = passed_by(&self.document, &document, new, last_good, now);
        let dates: Vec<_> = document.iter().map(|mark| mark.date).collect();
        let observation = Observation::Read { dates: &dates, new, gap: gap.is_some(), update_period: None };
        self.history.observe(now, observation, None);
        self.document = document;
        gap.map(|gap| (gap.from, gap.to))
    }
}
