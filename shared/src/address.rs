//! URLs as people type them, and as they may be shown.

use url::Url;

/// The longest name that DNS can look up.
pub const LONGEST_HOST: usize = 253;

/// Reads a web address as typed or exported: `feed://` and addresses without a scheme too.
pub fn parse(text: &str) -> Result<Url, String> {
    let text = text.trim().trim_start_matches('\u{feff}');
    let wrong = |why: &str| format!("{:?} is not a web address: {why}", redact(text));
    let lower = text.to_ascii_lowercase();
    let full = if lower.starts_with("feed://") {
        format!("http://{}", &text[7..])
    } else if lower.starts_with("feed:http") {
        text[5..].to_owned()
    } else if lower.starts_with("http:") || lower.starts_with("https:") || has_other_scheme(text) {
        text.to_owned()
    } else {
        with_scheme(text.trim_start_matches("//")).ok_or_else(|| wrong("write it like https://example.com/feed"))?
    };
    let mut url = Url::parse(&full).map_err(|error| wrong(&error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(wrong(&format!("it starts with {}:, and only http and https can be fetched", url.scheme())));
    }
    if matches!(url.host_str(), Some("http" | "https")) {
        return Err(wrong("the scheme is written twice, or lacks its colon"));
    }
    url.set_fragment(None);
    Ok(url)
}

fn has_other_scheme(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    let is_port = rest.starts_with(|c: char| c.is_ascii_digit());
    !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric()) && !is_port
}

/// A name gets https. An IP address or `localhost` rarely has a certificate, and gets http.
fn with_scheme(text: &str) -> Option<String> {
    let is_mail = text.contains('@') && !text.contains(['/', ':', '?']);
    if is_mail || text.contains(char::is_whitespace) || text.starts_with(['/', '.']) {
        return None;
    }
    let typed_as_address = text.starts_with('[') || text.split(['/', ':']).next()?.matches('.').count() == 3;
    match Url::parse(&format!("http://{text}")).ok()?.host()? {
        url::Host::Domain("localhost") => Some(format!("http://{text}")),
        url::Host::Domain(name) => name.contains('.').then(|| format!("https://{text}")),
        _ => typed_as_address.then(|| format!("http://{text}")),
    }
}

/// The text of a URL with its user name and password replaced by `***`.
pub fn redact(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |colon| colon + 3));
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let is_login = |text: &str| text.contains(':') && !text.contains(' ') && !text.starts_with("mailto:");
    match authority.rfind('@').filter(|at| !scheme.is_empty() || is_login(&authority[..*at])) {
        Some(at) => format!("{scheme}***{}", &rest[at..]),
        None => url.to_owned(),
    }
}

/// The URL with no user name or password.
pub fn without_credentials(url: &Url) -> Url {
    let mut url = url.clone();
    let _ = (url.set_password(None), url.set_username(""));
    url
}

/// A URL without its credentials and fragment.
pub fn bare(mut url: Url) -> Url {
    url.set_fragment(None);
    without_credentials(&url)
}

/// `url` with the user name and password of `from`. The caller decides whether they may go there.
pub fn with_credentials_of(from: &Url, mut url: Url) -> Url {
    // These fail only for a URL without a host, which cannot hold credentials.
    let _ = (url.set_username(from.username()), url.set_password(from.password()));
    url
}

/// `url` with the user name and password of `home`, if it has the same origin.
pub fn with_credentials_at_origin(home: &Url, url: Url) -> Url {
    if url.origin() == home.origin() { with_credentials_of(home, url) } else { url }
}

/// The name under which requests to a URL take turns: its host, whatever the scheme and port.
///
/// The name is a key in the database, and a publisher's link may have a host of any length. So one that is too long
/// for DNS is cut, to a length that still is.
pub fn host(url: &Url) -> &str {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    &host[..host.floor_char_boundary(LONGEST_HOST + 1)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, meant) in [
            (" HTTP://Example.com/Feed#top ", "http://example.com/Feed"),
            ("feed://example.com/rss", "http://example.com/rss"),
            ("feed:https://example.com/rss", "https://example.com/rss"),
            ("example.com/rss", "https://example.com/rss"),
            ("//example.com/rss", "https://example.com/rss"),
            ("example.com:8443/rss", "https://example.com:8443/rss"),
            ("localhost:8080/rss", "http://localhost:8080/rss"),
            ("127.0.0.1:8080/rss", "http://127.0.0.1:8080/rss"),
        ] {
            assert_eq!(parse(typed).unwrap().as_str(), meant);
        }
    }

    #[test]
    fn mistakes_are_refused() {
        for typed in ["", "news", "42", "htp://example.com", "http//example.com", "ftp://a.example", "a b.c", "./a.xml"]
        {
            assert!(parse(typed).unwrap_err().contains("is not a web address"), "{typed}");
        }
    }

    #[test]
    fn a_mail_address_is_not_a_site_with_a_user_name() {
        assert!(parse("me@example.com").unwrap_err().contains("is not a web address"));
        assert_eq!(parse("example.com/@me.rss").unwrap().as_str(), "https://example.com/@me.rss");
    }

    #[test]
    fn credentials_are_hidden() {
        assert_eq!(redact("https://me:p@ss@example.com/a@b"), "https://***@example.com/a@b");
        assert_eq!(redact("me:secret@example.com/feed"), "***@example.com/feed");
        for harmless in ["https://example.com/@me", "me@example.com", "mailto:me@example.com", "Re: me@example.com"] {
            assert_eq!(redact(harmless), harmless);
        }
    }
}
