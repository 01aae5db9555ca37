//! What a response's headers say.

use percent_encoding::{CONTROLS, percent_encode};
use reqwest::StatusCode;
use reqwest::header::{self, HeaderMap};
pub(crate) use shinchaku_shared::response::headers::{fresh_for, retry_after, text, validators};
use url::Url;

/// Where a response sends us, if it is a redirect to an http or https address.
pub(super) fn redirect(status: StatusCode, headers: &HeaderMap, from: &Url) -> Option<Url> {
    let location = headers.get(header::LOCATION).filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308))?;
    // The charset of raw bytes is not known, so each is escaped as it came, as browsers do.
    let location = percent_encode(location.as_bytes().trim_ascii(), CONTROLS).to_string();
    from.join(&location).ok().filter(super::is_fetchable).map(super::bare)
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

    #[test]
    fn commas_in_addresses_and_titles_do_not_split_a_link() {
        let link = r#"</a,b>; title="x, <y>"; rel="self alternate", <ftp://c/>; rel=hub, <d>;rel=HUB"#;
        let headers = HeaderMap::from_iter([(header::LINK, link.parse().unwrap())]);
        let links = links(&headers, &"https://example.com/news/".parse().unwrap());
        assert_eq!(links.iter().map(|link| link.url.path()).collect::<Vec<_>>(), ["/a,b", "/news/d"]);
        assert!(links[0].is("alternate") && !links[0].is("hub") && links[1].is("hub"));
    }
}
