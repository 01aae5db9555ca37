//! The time of day within a date.

use std::sync::LazyLock;

use jiff::SignedDuration;
use regex::{Captures, Regex};

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<early>午前|午後|上午|下午|오전|오후)? \x20?
        (?:   (?<h1>[0-9]{1,2}) : (?<m1>[0-9]{1,2}) (?: : (?<s1>[0-9]{1,2}) (?: [.,] (?<fraction>[0-9]+) )? )?
            | (?<h2>[0-9]{1,2}) \x20? [時时点시h] (?: \x20? (?<m2>[0-9]{1,2}) [分분]? (?: \x20? (?<s2>[0-9]{1,2}) [秒초] )? | $ )
            | (?<h3>[0-9]{1,2}) (?: \. (?<m3>[0-9]{2}) )? \x20? (?: (?<half>[ap]) \.?m (?-u:\b) \.? | uhr )
            | \x20 (?<h4>[0-9]{2}) (?<m4>[0-9]{2}) \x20 (?<zone>gmt|utc?) $
            | t (?<h5>[0-9]{2}) (?<m5>[0-9]{2}) (?<s5>[0-9]{2})?
        )
        (?: \x20? (?<late>[ap]) \.?m (?-u:\b) \.? )?";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Lower-case text, cut around its time of day.
pub(super) struct Clock<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// Zero when no time is given; `None` when an impossible one is.
    pub since_midnight: Option<SignedDuration>,
    /// Whether it ends in AM or PM.
    pub twelve_hour: bool,
}

pub(super) fn split(text: &str) -> Clock<'_> {
    let Some(found) = CLOCK.captures(text).filter(|found| is_clock(text, found)) else {
        let (before, after) = text.split_at(zone_start(text));
        return Clock { before, after, since_midnight: Some(SignedDuration::ZERO), twelve_hour: false };
    };
    let whole = found.get_match();
    Clock {
        before: &text[..whole.start()],
        after: &text[found.name("zone").map_or(whole.end(), |zone| zone.start())..],
        since_midnight: since_midnight(&found),
        twelve_hour: found.name("late").is_some(),
    }
}

/// Tells a time from the offset in `2026-08-04+09:00`, and from the year in `4 aug 2026 gmt`.
fn is_clock(text: &str, found: &Captures<'_>) -> bool {
    let before = &text[..found.get_match().start()];
    let offset = before.ends_with('+') || (before.ends_with('-') && before.len() == 11 && text.len() == 16);
    let year = found.name("h4").is_some() && super::day::read(before, &jiff::tz::TimeZone::UTC, true, None).is_none();
    !offset && !year
}

/// Where the zone of a date without a time begins.
fn zone_start(text: &str) -> usize {
    match text.as_bytes() {
        [.., b'+' | b'-', _, _, b':', _, _] => text.len() - 6,
        [.., b' ', b'+' | b'-', _, _, _, _] => text.len() - 5,
        _ => text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len(),
    }
}

fn since_midnight(found: &Captures<'_>) -> Option<SignedDuration> {
    let first = |names: &[&str]| names.iter().find_map(|name| found.name(name)).map(|part| part.as_str());
    let number = |names: &[&str]| first(names).and_then(|digits| digits.parse::<i64>().ok()).unwrap_or(0);
    let hour = match (number(&["h1", "h2", "h3", "h4", "h5"]), first(&["late", "half", "early"])) {
        (hour @ 0..12, Some("p" | "午後" | "下午" | "오후")) => hour + 12,
        (12, Some("a" | "午前" | "上午" | "오전")) => 0,
        (hour, _) => hour,
    };
    let (minute, second) = (number(&["m1", "m2", "m3", "m4", "m5"]), number(&["s1", "s2", "s5"]));
    let milliseconds: i64 = format!("{:0<3.3}", first(&["fraction"]).unwrap_or_default()).parse().ok()?;
    // 24:00 ends a day, and a leap second counts as the second before it.
    ((hour < 25 && minute < 60 && second < 61).then(|| hour * 3600 + minute * 60 + second.min(59)))
        .map(|seconds| SignedDuration::from_millis(seconds * 1000 + milliseconds))
}
