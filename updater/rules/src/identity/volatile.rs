//! The parts of a link that change from visit to visit: session ids, and the parameters that a person has named.

use std::borrow::Cow;

/// Parameters that never hold anything but a session.
const SESSION_NAMES: [&str; 8] =
    ["jsessionid", "phpsessid", "cfid", "cftoken", "oscsid", "zenid", "sessid", "cgisessid"];
/// Parameters that some sites use for an article's number. They count as a session only with a long, random value.
const AMBIGUOUS_NAMES: [&str; 4] = ["sessionid", "session_id", "session", "sid"];
const LEAST_SESSION_BYTES: usize = 24;

/// The link without them.
pub(super) fn without_volatile<'a>(link: &'a str, ignored: &[String]) -> Cow<'a, str> {
    if !link.contains(['?', ';', '(']) || !link.contains("://") {
        return link.into();
    }
    let (rest, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_kept = |parameter: &&str| {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        // A lone `sid` is all that tells one article from the next.
        let may_be_session = value.len() >= LEAST_SESSION_BYTES && (!is("sid") || query.contains('&'));
        !(SESSION_NAMES.into_iter().any(is)
            || ignored.iter().any(|name| is(name))
            || (may_be_session && AMBIGUOUS_NAMES.into_iter().any(is)))
    };
    // ASP.NET without cookies puts its session into the path, as `/(S(…))/`.
    let segments = path.split('/').filter(|segment| !(segment.starts_with("(S(") && segment.ends_with("))")));
    let plain = |segment: &str| {
        let mut parts = segment.split(';');
        parts.next().into_iter().chain(parts.filter(is_kept)).collect::<Vec<_>>().join(";")
    };
    let path = segments.map(plain).collect::<Vec<_>>().join("/");
    format!("{path}?{}{fragment}", query.split('&').filter(is_kept).collect::<Vec<_>>().join("&")).into()
}

#[cfg(test)]
mod tests {
    use super::super::address_key;
    use super::*;

    #[test]
    fn sessions_and_named_parameters_go_and_an_articles_number_stays() {
        let key = |path: &str| address_key(&without_volatile(&format!("https://example.com{path}"), &["from".into()]));
        let session = "0123456789abcdef0123456789abcdef";
        for path in [
            "/a;jsessionid=F00?id=1",
            "/a?PHPSESSID=x&id=1",
            "/(S(k3x))/a?id=1&from=top",
            &format!("/a?id=1&sid={session}"),
        ] {
            assert_eq!(key(path), address_key("https://example.com/a?id=1"), "{path}");
        }
        for path in ["/a?sid=12&id=1", "/a;v=2#top", &format!("/a?sid={session}")] {
            assert_eq!(key(path), address_key(&format!("https://example.com{path}")), "{path}");
        }
    }
}
