//! Numbers and times, for people.

use shinchaku_shared::figures;
use shinchaku_shared::time::Time;

use super::Text;
use crate::console::language;

pub(in crate::console) trait Count {
    fn number(&self) -> u64;

    /// `12,345`.
    fn grouped(&self) -> String {
        figures::number(self.number())
    }

    /// In at most four characters: `12k`.
    fn brief(&self) -> String {
        match self.number() {
            ..1000 => self.number().to_string(),
            1000..1_000_000 => format!("{}k", self.number() / 1000),
            _ => format!("{}M", self.number() / 1_000_000),
        }
    }

    /// `1 entry`, `2 entries`.
    fn of(&self, one: &str, many: &str) -> String {
        match language::translation(&format!("{{count}} {many}")) {
            Some(pattern) => pattern.fill("count", self.grouped()),
            None => figures::count(self.number(), one, many),
        }
    }

    /// As a number of bytes.
    fn size(&self) -> String {
        figures::size(self.number())
    }

    /// As a number of seconds, rounded down to one unit: `25 min`.
    fn span(&self) -> String {
        let (pattern, count) = match self.number() / 60 {
            0 => ("{count} s", self.number()),
            minutes @ (..60 | 61..120) => ("{count} min", minutes),
            minutes @ ..2880 => ("{count} h", minutes / 60),
            minutes => ("{count} days", minutes / 1440),
        };
        pattern.tr().fill("count", count)
    }
}

impl Count for u64 {
    fn number(&self) -> u64 {
        *self
    }
}

impl Count for u32 {
    fn number(&self) -> u64 {
        (*self).into()
    }
}

pub(in crate::console) trait Moment {
    /// `5 min ago`, `in 2 h`, or for a time that is weeks away its date.
    fn relative(&self) -> String;
    /// To the second, with its zone.
    fn exact(&self) -> String;
}

impl Moment for Time {
    fn relative(&self) -> String {
        distance(*self, Time::now())
    }

    fn exact(&self) -> String {
        self.local().strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
    }
}

fn distance(time: Time, now: Time) -> String {
    let amount = match time.0.abs_diff(now.0) / 60_000 {
        0 => return if time > now { "within a minute" } else { "just now" }.tr().into(),
        minutes @ ..20_160 => (minutes * 60).span(),
        _ => return time.local().strftime("%Y-%m-%d").to_string(),
    };
    let pattern = if time > now { "in {span}" } else { "{span} ago" };
    pattern.tr().fill("span", amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_numbers_are_grouped_or_cut() {
        assert_eq!([999, 1000, 1_002_003].map(|number: u64| number.grouped()), ["999", "1,000", "1,002,003"]);
        assert_eq!([999, 999_999, 1_002_003].map(|number: u64| number.brief()), ["999", "999k", "1M"]);
        assert_eq!([1522, 3600, 5400, 90_000].map(|seconds: u64| seconds.span()), ["25 min", "1 h", "90 min", "25 h"]);
    }

    #[test]
    fn near_times_are_relative_and_far_ones_are_dates() {
        let shown = [-5, 0, 130, -4320, -43_200].map(|minutes| distance(Time(minutes * 60_000), Time(0)));
        assert_eq!(shown, ["5 min ago", "just now", "in 2 h", "3 days ago", "1969-12-02"]);
    }
}
