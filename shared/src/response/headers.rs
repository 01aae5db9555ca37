//! What a response's headers say.

use std::time::{Duration, SystemTime};

use reqwest::header::{self, AsHeaderName, HeaderMap};

use crate::message::Validators;
use crate::time::Time;

const LONGEST_RETRY: Duration = Duration::from_hours(24);
const LONGEST_FRESHNESS: Duration = Duration::from_hours(365 * 24);

/// A header as trimmed text, whatever its bytes.
pub fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned())
}

/// `ETag` and `Last-Modified`, exactly as received.
pub fn validators(headers: &HeaderMap) -> Validators {
    let exactly = |name| headers.get(name).filter(|value| !value.is_empty()).map(|value| value.as_bytes().to_vec());
    Validators { etag: exactly(header::ETAG), last_modified: exactly(header::LAST_MODIFIED) }
}

/// The time that `Last-Modified` names.
pub fn last_modified(validators: &Validators) -> Option<Time> {
    let date = httpdate::parse_http_date(str::from_utf8(validators.last_modified.as_deref()?).ok()?).ok()?;
    Some(Time(0) + date.duration_since(SystemTime::UNIX_EPOCH).ok()?)
}

/// A number of seconds. Some services give a fraction, which HTTP does not allow.
pub fn seconds(text: &str) -> Option<Duration> {
    let number = Some(text).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))?;
    Some(Duration::try_from_secs_f64(number.parse().ok()?).unwrap_or(Duration::MAX))
}

/// How far ahead a date is, by the server's own clock where it gives one.
fn until(headers: &HeaderMap, date: &str) -> Option<Duration> {
    let now = text(headers, header::DATE).and_then(|now| httpdate::parse_http_date(&now).ok());
    httpdate::parse_http_date(date).ok()?.duration_since(now.unwrap_or_else(SystemTime::now)).ok()
}

/// How long the server asks us to stay away, up to a day.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = text(headers, header::RETRY_AFTER)?;
    seconds(&value).or_else(|| until(headers, &value)).filter(|time| !time.is_zero()).map(|it| it.min(LONGEST_RETRY))
}

/// How long the response stays fresh (RFC 9111, 4.2).
pub fn fresh_for(headers: &HeaderMap) -> Option<Duration> {
    let mut lifetime = None;
    let values = headers.get_all(header::CACHE_CONTROL).into_iter().filter_map(|value| value.to_str().ok());
    for directive in values.flat_map(|value| value.split(',')) {
        let (name, value) = directive.trim().split_once('=').unwrap_or((directive.trim(), ""));
        if name.eq_ignore_ascii_case("no-store") || name.eq_ignore_ascii_case("no-cache") && value.is_empty() {
            return None;
        } else if name.eq_ignore_ascii_case("max-age") {
            lifetime = seconds(value.trim_matches('"'));
        }
    }
    let lifetime = lifetime.or_else(|| until(headers, &text(headers, header::EXPIRES)?))?;
    let age = text(headers, header::AGE).and_then(|age| seconds(&age)).unwrap_or_default();
    Some(lifetime.saturating_sub(age).min(LONGEST_FRESHNESS)).filter(|time| !time.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &'static str) -> HeaderMap {
        let lines = lines.lines().chain(["date: Tue, 04 Aug 2026 09:00:00 GMT"]).filter_map(|it| it.split_once(": "));
        lines.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_up_to_a_day() {
        for (line, seconds) in [
            ("retry-after: 120", Some(120)),
            ("retry-after: Tue, 04 Aug 2026 09:10:00 GMT", Some(600)),
            ("retry-after: 99999999999999999999999", Some(86_400)),
            ("retry-after: Mon, 03 Aug 2026 09:10:00 GMT", None),
            ("retry-after: -1", None),
        ] {
            assert_eq!(retry_after(&headers(line)), seconds.map(Duration::from_secs), "{line}");
        }
    }

    #[test]
    fn freshness_prefers_max_age_and_counts_the_age() {
        for (lines, seconds) in [
            ("cache-control: public, Max-Age=600\nage: 100\nexpires: Tue, 04 Aug 2026 12:00:00 GMT", Some(500)),
            ("expires: Tue, 04 Aug 2026 10:00:00 GMT", Some(3600)),
            ("cache-control: max-age=600, no-cache", None),
            ("expires: 0", None),
        ] {
            assert_eq!(fresh_for(&headers(lines)), seconds.map(Duration::from_secs), "{lines}");
        }
    }
}
