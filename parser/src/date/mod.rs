//! Dates, as publishers write them.

mod clock;
mod day;
mod find;
mod months;
mod order;
mod zone;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::time::{self, Time};
use unicode_normalization::UnicodeNormalization;

pub(crate) use self::find::find;
pub(crate) use self::order::Order;
use crate::Input;

/// Longer text is prose, not a date.
const MAX_BYTES: usize = 200;
/// The start of the year 1000. Generators write year 1 for "no date".
const EARLIEST: Time = Time(-30_610_224_000_000);

impl Input<'_> {
    /// The zone of the dates that name none.
    pub(crate) fn zone(&self) -> Result<TimeZone, Failure> {
        (self.read_as.time_zone.as_deref().map_or(Ok(TimeZone::UTC), time::zone))
            .map_err(|message| Failure::new(Reason::Unreadable, message))
    }
}

/// Reads text that is one date, with or without a time. `zone` applies when the text names none.
pub fn parse(text: &str, zone: &TimeZone) -> Option<Time> {
    parse_in_order(text, zone, None)
}

/// As [`parse`], for a date whose neighbours may have shown the order of its numbers.
pub(crate) fn parse_in_order(text: &str, zone: &TimeZone, order: Option<Order>) -> Option<Time> {
    let text = text.trim();
    if text.len() > MAX_BYTES {
        return None;
    }
    standard(text).or_else(|| lenient(text, zone, order)).map(Time::from).filter(|time| *time >= EARLIEST)
}

/// RFC 3339, RFC 822 and Unix time.
fn standard(text: &str) -> Option<Timestamp> {
    static RFC_822: rfc2822::DateTimeParser = rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let bytes = text.as_bytes();
    match bytes {
        [_, _, _, _, b'-', ..] => text.parse().ok(),
        // jiff takes any zone name that it does not know for UTC, so it is given only the ones that are certain.
        [.., b' ', b'+' | b'-', _, _, _, _] | [.., b' ', b'G', b'M', b'T'] => RFC_822.parse_timestamp(text).ok(),
        [b'1', ..] if bytes.len() == 10 => Timestamp::from_second(text.parse().ok()?).ok(),
        [b'1', ..] if bytes.len() == 13 => Timestamp::from_millisecond(text.parse().ok()?).ok(),
        _ => None,
    }
}

fn lenient(text: &str, default: &TimeZone, order: Option<Order>) -> Option<Timestamp> {
    let text = text.nfkc().collect::<String>().to_lowercase().replace('\u{2212}', "-");
    let clock = clock::split(&text);
    let (named, rest) = zone::split(clock.after);
    let day = day::read(&format!("{} {rest}", clock.before), default, clock.twelve_hour, order)?;
    let civil = DateTime::from_parts(day, jiff::civil::Time::MIN).checked_add(clock.since_midnight?).ok()?;
    named.resolve(civil, default)
}

#[cfg(test)]
mod tests;
