//! When a daily report is due.

use jiff::civil;
use jiff::tz::TimeZone;
use shinchaku_rules::folding::fold;
use shinchaku_shared::time::{self, DAY, Time};

/// A time of day in a zone.
///
/// Each day has it exactly once. Where daylight saving skips it, it comes as much later as the clocks were put
/// forward; where it is repeated, the first one counts.
#[derive(Clone, Debug)]
pub struct DailyTime {
    at: civil::Time,
    zone: TimeZone,
}

impl DailyTime {
    pub fn new(at: &str, zone: &str) -> Result<DailyTime, String> {
        let wrong = |_| format!("{at:?} is not a time of day; write it as 07:30");
        Ok(DailyTime { at: civil::Time::strptime("%H:%M", fold(at)).map_err(wrong)?, zone: time::zone(zone)? })
    }

    /// As `07:30`.
    pub fn clock(&self) -> String {
        self.at.strftime("%H:%M").to_string()
    }

    /// The last time that it came, which may be `now`.
    pub fn latest(&self, now: Time) -> Time {
        self.around(now).filter(|time| *time <= now).max().unwrap_or(now)
    }

    /// The first time that it comes after `now`.
    pub fn next(&self, now: Time) -> Time {
        self.around(now).filter(|time| *time > now).min().unwrap_or(now + DAY)
    }

    /// Its instants from two days before `now` to two days after.
    fn around(&self, now: Time) -> impl Iterator<Item = Time> {
        let today = now.in_zone(&self.zone).date();
        (-2..=2).filter_map(move |days| {
            let day = today.checked_add(jiff::Span::new().days(days)).ok()?;
            self.zone.to_timestamp(day.to_datetime(self.at)).ok().map(Time::from)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The distinct answers of `latest`, asked every ten minutes for three days.
    fn due_times(at: &str, from: &str) -> Vec<String> {
        let (daily, from) = (DailyTime::new(at, "America/New_York").unwrap(), from.parse::<Time>().unwrap());
        let mut times: Vec<Time> = (0..432).map(|step| daily.latest(from + Duration::from_mins(step * 10))).collect();
        times.dedup();
        assert!(times.windows(2).all(|pair| daily.next(pair[0]) == pair[1]));
        times[1..].iter().map(Time::to_string).collect()
    }

    #[test]
    fn a_time_that_daylight_saving_skips_comes_an_hour_later() {
        let expected = ["2026-03-07T07:30:00Z", "2026-03-08T07:30:00Z", "2026-03-09T06:30:00Z"];
        assert_eq!(due_times("02:30", "2026-03-07"), expected);
    }

    #[test]
    fn a_time_that_daylight_saving_repeats_comes_once() {
        let expected = ["2026-10-31T05:30:00Z", "2026-11-01T05:30:00Z", "2026-11-02T06:30:00Z"];
        assert_eq!(due_times("01:30", "2026-10-31"), expected);
    }

    #[test]
    fn a_time_is_read_as_people_type_it() {
        assert_eq!(["7:30", "０７：３０"].map(|at| DailyTime::new(at, "UTC").unwrap().clock()), ["07:30"; 2]);
        assert!(DailyTime::new("25:00", "UTC").unwrap_err().contains("07:30"));
    }
}
