//! Numbers and times, for people.

use shinchaku_shared::time::Time;

pub(in crate::web::console) trait Count {
    /// `12,345`.
    fn grouped(&self) -> String;
    /// In at most four characters: `12k`.
    fn brief(&self) -> String;
    /// `1 entry`, `2 entries`.
    fn of(&self, one: &str, many: &str) -> String;
    /// As a number of bytes.
    fn size(&self) -> String;
    /// As a number of seconds, rounded down to one unit: `25 min`.
    fn span(&self) -> String;
}

impl Count for u64 {
    fn grouped(&self) -> String {
        if *self < 1000 { self.to_string() } else { format!("{},{:03}", (self / 1000).grouped(), self % 1000) }
    }

    fn brief(&self) -> String {
        match self {
            ..1000 => self.to_string(),
            1000..1_000_000 => format!("{}k", self / 1000),
            _ => format!("{}M", self / 1_000_000),
        }
    }

    fn of(&self, one: &str, many: &str) -> String {
        format!("{} {}", self.grouped(), if *self == 1 { one } else { many })
    }

    fn size(&self) -> String {
        match self {
            ..1024 => format!("{self} B"),
            1024..0x10_0000 => format!("{:.1} KiB", *self as f64 / 1024.0),
            _ => format!("{:.1} MiB", *self as f64 / 1024.0 / 1024.0),
        }
    }

    fn span(&self) -> String {
        match self / 60 {
            0 => format!("{self} s"),
            minutes @ (..60 | 61..120) => format!("{minutes} min"),
            minutes @ ..2880 => format!("{} h", minutes / 60),
            minutes => format!("{} days", minutes / 1440),
        }
    }
}

pub(in crate::web::console) trait Moment {
    /// `5 min ago`, `in 2 h`, or for a time that is weeks away its date.
    fn relative(&self) -> String;
    /// To the second, in UTC.
    fn exact(&self) -> String;
}

impl Moment for Time {
    fn relative(&self) -> String {
        distance(*self, Time::now())
    }

    fn exact(&self) -> String {
        self.timestamp().strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

fn distance(time: Time, now: Time) -> String {
    let amount = match time.0.abs_diff(now.0) / 60_000 {
        0 => return if time > now { "within a minute" } else { "just now" }.into(),
        minutes @ ..20_160 => (minutes * 60).span(),
        _ => return time.timestamp().strftime("%Y-%m-%d").to_string(),
    };
    if time > now { format!("in {amount}") } else { format!("{amount} ago") }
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
