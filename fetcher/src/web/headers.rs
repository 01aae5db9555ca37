//! What a response's headers say.

use std::time::{Duration, SystemTime};

use reqwest::header::{self, AsHeaderName, HeaderMap};
use shinchaku_shared::message::Validators;
use url::Url;

const LONGEST_RETRY: Duration = Duration::from_hours(24);
const LONGEST_FRESHNESS: Duration = Duration::from_hours(365 * 24);

pub(crate) fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned())
}

pub(super) fn validators(headers: &HeaderMap) -> Validators {
    let exactly = |name| headers.get(name).filter(|value| !value.is_empty()).map(|value| value.as_bytes().to_vec());
    Validators { etag: exactly(header::ETAG), last_modified: exactly(header::LAST_MODIFIED) }
}

fn seconds(text: &str) -> Option<Duration> {
    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| Duration::from_secs(text.parse().unwrap_or(u64::MAX)))
}

/// How far ahead a date is, by the server's own clock where it gives one.
fn until(headers: &HeaderMap, date: &str) -> Option<Duration> {
    let now = text(headers, header::DATE).and_then(|now| httpdate::parse_http_date(&now).ok());
    httpdate::parse_http_date(date).ok()?.duration_since(now.unwrap_or_else(SystemTime::now)).ok()
}

pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = text(headers, header::RETRY_AFTER)?;
    seconds(&value).or_else(|| until(headers, &value)).filter(|time| !time.is_zero()).map(|it| it.min(LONGEST_RETRY))
}

/// How long the response stays fresh (RFC 9111, 4.2).
pub(super) fn fresh_for(headers: &HeaderMap) -> Option<Duration> {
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

/// One link of a `Link` header (RFC 8288).
pub(crate) struct Link {
    pub url: Url,
    parameters: Vec<(String, String)>,
}

impl Link {
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn is(&self, relation: &str) -> bool {
        self.parameter("rel").is_some_and(|all| all.split_whitespace().any(|it| it.eq_ignore_ascii_case(relation)))
    }
}

pub(crate) fn links(headers: &HeaderMap, base: &Url) -> Vec<Link> {
    let mut links = Vec::new();
    for value in headers.get_all(header::LINK) {
        let value = String::from_utf8_lossy(value.as_bytes());
        let mut rest = &*value;
        while let Some((target, after)) = rest.split_once('<').and_then(|(_, link)| link.split_once('>')) {
            let own = split_unquoted(after, ',').next().unwrap_or_default();
            let parameters = split_unquoted(own, ';').filter_map(|parameter| parameter.split_once('='));
            let parameters = parameters.map(|(key, value)| (key.trim().into(), value.trim().trim_matches('"').into()));
            if let Some(url) = base.join(target.trim()).ok().filter(super::is_fetchable) {
                links.push(Link { url, parameters: parameters.collect() });
            }
            rest = &after[own.len()..];
        }
    }
    links
}

fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |character| {
        is_quoted ^= character == '"';
        character == separator && !is_quoted
    })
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

    #[test]
    fn commas_in_addresses_and_titles_do_not_split_a_link() {
        let headers =
            headers(r#"link: </a,b>; title="x, <y>"; rel="self alternate", <ftp://c/>; rel=hub, <d>;rel=HUB"#);
        let links = links(&headers, &"https://example.com/news/".parse().unwrap());
        assert_eq!(links.iter().map(|link| link.url.path()).collect::<Vec<_>>(), ["/a,b", "/news/d"]);
        assert!(links[0].is("alternate") && !links[0].is("hub") && links[1].is("hub"));
    }
}
