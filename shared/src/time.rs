//! Instants, as they are stored, sent and shown.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Milliseconds since 1970, UTC. An integer in messages and in the database, RFC 3339 in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime, description = "RFC 3339, in UTC.")]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    /// How long after `earlier` this is; zero if it is not after it.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(if self.0 < 0 { Timestamp::MIN } else { Timestamp::MAX })
    }

    /// This time to the minute, for people: `2026-08-04 09:30 UTC`.
    pub fn plain(self) -> String {
        self.timestamp().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }
}

/// A duration in the unit of [`Time`].
pub fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

/// Looks up a zone by its IANA name (`Asia/Tokyo`) or its offset (`+09:00`).
pub fn zone(name: &str) -> Result<TimeZone, String> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name.trim()).map_err(|_| {
        format!("{name:?} is not a time zone; give a name such as Asia/Tokyo, or an offset such as +09:00")
    })
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Time(timestamp.as_millisecond())
    }
}

impl Add<Duration> for Time {
    type Output = Time;
    fn add(self, duration: Duration) -> Time {
        Time(self.0.saturating_add(milliseconds(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Time;
    fn sub(self, duration: Duration) -> Time {
        Time(self.0.saturating_sub(milliseconds(duration)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(formatter)
    }
}

/// Reads RFC 3339, or a date alone as midnight UTC.
impl FromStr for Time {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let midnight = || text.parse::<Date>().ok().filter(|_| text.len() <= 10)?.to_zoned_datetime(TimeZone::UTC).ok();
        (text.parse::<Timestamp>().ok().or_else(|| Some(midnight()?.timestamp())))
            .map(Time::from)
            .ok_or_else(|| format!("{text:?} is not a date; write it as 2026-08-04 or 2026-08-04T09:30:00Z"))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_i64(self.0) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Time)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_alone_is_midnight_utc() {
        assert_eq!("2026-10-01".parse::<Time>().unwrap().to_string(), "2026-10-01T00:00:00Z");
    }

    #[test]
    fn an_offset_is_shown_in_utc() {
        assert_eq!("2026-10-01T09:00:00+09:00".parse::<Time>().unwrap().to_string(), "2026-10-01T00:00:00Z");
    }

    #[test]
    fn a_time_without_a_zone_is_refused_rather_than_cut_to_its_date() {
        assert!("2026-10-01T09:00:00".parse::<Time>().is_err());
    }

    #[test]
    fn zones_have_names_or_offsets() {
        assert!(zone("Asia/Tokyo").is_ok() && zone("+09:00").is_ok() && zone("UTC").is_ok());
        assert!(zone("Tokyo").unwrap_err().contains("Asia/Tokyo"));
    }
}
