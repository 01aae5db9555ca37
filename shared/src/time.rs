//! Instants, as they are stored, sent and shown.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;

pub const DAY: Duration = Duration::from_secs(86_400);

/// The setting `TIME_ZONE`, as its name and its rules. A process has one, as it has one `TZ`.
static LOCAL_ZONE: OnceLock<(String, TimeZone)> = OnceLock::new();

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

    pub fn in_zone(self, zone: &TimeZone) -> ZonedDateTime {
        self.timestamp().to_zoned_datetime(zone.clone())
    }

    /// In the zone in which times are shown to people.
    pub fn local(self) -> ZonedDateTime {
        self.in_zone(&local_zone())
    }

    /// This time to the minute, for people: `2026-08-04 09:30 JST`.
    pub fn plain(self) -> String {
        self.local().strftime("%Y-%m-%d %H:%M %Z").to_string()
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

/// Sets the zone of typed dates and shown times. A program calls it once, as soon as it has read its settings.
pub fn set_local_zone(name: Option<&str>) {
    if let Some((name, Ok(zone))) = name.map(|name| (name.trim(), zone(name))) {
        LOCAL_ZONE.get_or_init(|| (name.to_owned(), zone));
    }
}

pub fn local_zone() -> TimeZone {
    LOCAL_ZONE.get().map_or(TimeZone::UTC, |(_, zone)| zone.clone())
}

pub fn local_zone_name() -> &'static str {
    LOCAL_ZONE.get().map_or("UTC", |(name, _)| name)
}

/// The short name that the local zone has now, such as `JST`, for the heading of a column of times.
pub fn local_abbreviation() -> String {
    Time::now().local().strftime("%Z").to_string()
}

/// The zone that was given, or else the setting `TIME_ZONE` if there is one.
pub fn or_local_zone(given: Option<String>) -> Option<String> {
    given.filter(|name| !name.trim().is_empty()).or_else(|| LOCAL_ZONE.get().map(|(name, _)| name.clone()))
}

/// A day as people type it: `2026-08-04`, `2026/8/4`, `2026年8月4日`, `today` or `yesterday`.
pub fn typed_day(text: &str, today: Date) -> Result<Date, String> {
    let narrow: String = text.trim().nfkc().collect();
    let day = match narrow.to_lowercase().as_str() {
        "today" | "今日" => Some(today),
        "yesterday" | "昨日" => today.yesterday().ok(),
        date => ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日"].iter().find_map(|form| Date::strptime(form, date).ok()),
    };
    // A year of two digits could be a day or a month as well.
    let day = day.filter(|day| day.year() >= 1000);
    day.ok_or_else(|| format!("{text:?} is not a day; write it as 2026-08-04, today or yesterday"))
}

/// A day or a time as it was typed. Which instant it is depends on a zone, which is known only later.
#[derive(Clone, Debug)]
pub struct TypedTime(String);

impl TypedTime {
    /// The time, or the start of the day. Without an offset it is in `zone`.
    pub fn start(&self, zone: &TimeZone) -> Result<Time, String> {
        typed_bound(&self.0, Time::now().in_zone(zone), false)
    }

    /// The time, or the end of the day.
    pub fn end(&self, zone: &TimeZone) -> Result<Time, String> {
        typed_bound(&self.0, Time::now().in_zone(zone), true)
    }
}

impl FromStr for TypedTime {
    type Err = String;

    fn from_str(text: &str) -> Result<TypedTime, String> {
        typed_bound(text, Time::now().in_zone(&TimeZone::UTC), false).map(|_| TypedTime(text.to_owned()))
    }
}

fn typed_bound(text: &str, now: ZonedDateTime, is_end: bool) -> Result<Time, String> {
    if let Ok(instant) = text.trim().parse::<Timestamp>() {
        return Ok(instant.into());
    }
    let wall_time = match typed_day(text, now.date()) {
        Ok(day) if is_end => day.tomorrow().map(DateTime::from),
        Ok(day) => Ok(day.into()),
        Err(_) => text.trim().parse(),
    };
    wall_time.and_then(|time| now.time_zone().to_timestamp(time)).map(Time::from).map_err(|_| {
        format!("{text:?} is not a date; write it as 2026-08-04, yesterday, or 2026-08-04T09:30 with or without Z")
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
    fn typed_dates_are_those_of_the_zone() {
        let now = "2026-08-04T16:00:00Z".parse::<Time>().unwrap().in_zone(&zone("Asia/Tokyo").unwrap());
        let bound = |text, is_end| typed_bound(text, now.clone(), is_end).map(|time| time.to_string());
        for text in ["yesterday", "2026-08-04", "2026/8/4", "２０２６年８月４日", "2026-08-04 00:00"] {
            assert_eq!(bound(text, false).unwrap(), "2026-08-03T15:00:00Z", "{text}");
        }
        assert_eq!(bound("2026-08-04", true).unwrap(), "2026-08-04T15:00:00Z");
        assert_eq!(bound("2026-08-04T09:30:00Z", true).unwrap(), "2026-08-04T09:30:00Z");
        assert!(bound("08/04/26", false).unwrap_err().contains("2026-08-04"));
    }

    #[test]
    fn zones_have_names_or_offsets() {
        assert!(zone("Asia/Tokyo").is_ok() && zone("+09:00").is_ok() && zone("UTC").is_ok());
        assert!(zone("Tokyo").unwrap_err().contains("Asia/Tokyo"));
    }
}
