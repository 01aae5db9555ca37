//! What a chain of redirects carries from one request to the next: cookies, and the source's login.

use cookie_store::{Cookie, CookieDomain, CookieStore};
use http_auth::{DigestClient, PasswordParams};
use percent_encoding::percent_decode_str;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use shinchaku_shared::address;
use shinchaku_shared::message::Access;
use shinchaku_shared::outcome::{Failure, Reason};
use url::{Position, Url};

use super::exchange::Response;

/// The least that RFC 6265, 6.1 asks a client to keep.
const MAX_COOKIE_BYTES: usize = 4096;
const MAX_COOKIES: usize = 50;
/// A server may ask once, and once more when its nonce has gone stale.
const MAX_CHALLENGES: u8 = 2;

/// Lasts for one chain of redirects, so that nothing in it can reach another source.
#[derive(Default)]
pub(super) struct Session<'a> {
    /// The source whose headers and credentials go to its own origin. `None` for a request that all sources share.
    source: Option<&'a Access>,
    cookies: CookieStore,
    digest: Option<DigestClient>,
    /// How many Digest challenges were answered for the present URL.
    challenges: u8,
    /// Of its requests, which a Digest login covers.
    method: Method,
}

impl<'a> Session<'a> {
    pub(super) fn of(source: &'a Access) -> Session<'a> {
        Session { source: Some(source), ..Session::default() }
    }

    pub(super) fn with_method(self, method: Method) -> Session<'a> {
        Session { method, ..self }
    }

    /// The cookies that earlier responses have set for `url`, as values of `Set-Cookie`.
    pub(super) fn set_cookies(&self, url: &Url) -> Vec<HeaderValue> {
        // A cookie that named no path got that of the address which set it, and the last `Path` counts.
        let line = |cookie: &Cookie<'_>| format!("{}; Path={}", **cookie, &*cookie.path);
        self.cookies.matches(url).into_iter().filter_map(|cookie| secret(&latin1(&line(cookie)))).collect()
    }

    /// The headers that the next request to `url` gets from the session.
    pub(super) fn headers(&mut self, url: &Url) -> Result<HeaderMap, Failure> {
        let mut headers = HeaderMap::new();
        if let Some(source) = self.source_at(url) {
            headers = own_headers(source)?;
            if let Some(login) = self.login(url, &source.home) {
                headers.entry(header::AUTHORIZATION).or_insert(login);
            }
        }
        if let Some(cookies) = self.cookie_header(url, headers.get(header::COOKIE)) {
            headers.insert(header::COOKIE, cookies);
        }
        Ok(headers)
    }

    /// Whether a request to `url` carries a cookie that an earlier response set.
    pub(super) fn has_cookies_for(&self, url: &Url) -> bool {
        !self.cookies.matches(url).is_empty()
    }

    /// Takes in a response. Returns whether it asks for a Digest login, so that the request should be made again.
    pub(super) fn learn(&mut self, url: &Url, response: &Response) -> bool {
        let is_challenge = response.status == StatusCode::UNAUTHORIZED;
        if is_challenge || response.status.is_redirection() {
            self.keep_cookies(url, &response.headers);
        }
        let has_login = self.source_at(url).is_some_and(|source| credentials(&source.home).is_some());
        let challenge = if is_challenge && has_login { digest_challenge(&response.headers) } else { None };
        match challenge.filter(|it| self.challenges == 0 || it.stale() && self.challenges < MAX_CHALLENGES) {
            Some(challenge) => (self.digest, self.challenges) = (Some(challenge), self.challenges + 1),
            None => self.challenges = 0,
        }
        self.challenges > 0
    }

    fn source_at(&self, url: &Url) -> Option<&'a Access> {
        self.source.filter(|Access { home, .. }| {
            (home.scheme(), home.host(), home.port()) == (url.scheme(), url.host(), url.port())
        })
    }

    /// Basic, until the server has asked for Digest.
    fn login(&mut self, url: &Url, home: &Url) -> Option<HeaderValue> {
        let (username, password) = &credentials(home)?;
        let uri = &url[Position::BeforePath..Position::AfterQuery];
        let login = match &mut self.digest {
            Some(digest) => {
                let (method, body) = (self.method.as_str(), (self.method != Method::POST).then_some(&[][..]));
                digest.respond(&PasswordParams { username, password, uri, method, body }).ok()?
            }
            None => http_auth::basic::encode_credentials(username, password),
        };
        secret(login.as_bytes())
    }

    fn keep_cookies(&mut self, url: &Url, headers: &HeaderMap) {
        let lines = headers.get_all(header::SET_COOKIE).into_iter().filter(|line| line.len() <= MAX_COOKIE_BYTES);
        for line in lines.take(MAX_COOKIES) {
            // One character for each byte, so that a value in any charset goes back as it came.
            let line: String = line.as_bytes().iter().copied().map(char::from).collect();
            if let Some(cookie) = Cookie::parse(line, url).ok().filter(|cookie| !is_for_public_suffix(cookie, url)) {
                // A cookie that the store refuses, such as one for another domain, is ignored.
                let _ = self.cookies.insert(cookie.into_owned(), url);
            }
        }
    }

    /// The site's cookies, and those of the source's own `Cookie` header that the site has not set anew.
    fn cookie_header(&self, url: &Url, own: Option<&HeaderValue>) -> Option<HeaderValue> {
        let mut cookies = Some(self.cookies.matches(url)).filter(|cookies| !cookies.is_empty())?;
        cookies.sort_by_key(|cookie| (std::cmp::Reverse(cookie.path.len()), cookie.name()));
        let is_replaced = |pair: &[u8]| {
            let name = pair.split(|byte| *byte == b'=').next();
            cookies.iter().any(|cookie| name == Some(cookie.name().as_bytes()))
        };
        let own = own.into_iter().flat_map(|own| own.as_bytes().split(|byte| *byte == b';')).map(<[u8]>::trim_ascii);
        let own = own.filter(|pair| !pair.is_empty() && !is_replaced(pair)).map(<[u8]>::to_vec);
        let set = cookies.iter().map(|cookie| latin1(&format!("{}={}", cookie.name(), cookie.value())));
        secret(&set.chain(own).collect::<Vec<Vec<u8>>>().join(&b"; "[..]))
    }
}

/// The bytes that a cookie came as.
fn latin1(text: &str) -> Vec<u8> {
    text.chars().filter_map(|character| u8::try_from(character).ok()).collect()
}

/// Whether a cookie claims all sites under a name such as `co.uk` (RFC 6265, 5.3, step 5).
fn is_for_public_suffix(cookie: &Cookie<'_>, url: &Url) -> bool {
    matches!(&cookie.domain, CookieDomain::Suffix(domain)
        if domain != address::host(url) && psl::suffix_str(domain) == Some(domain.as_str()))
}

/// The first Digest challenge that can be answered. A server lists them in its order of preference.
fn digest_challenge(headers: &HeaderMap) -> Option<DigestClient> {
    let lines = headers.get_all(header::WWW_AUTHENTICATE).into_iter().filter_map(|line| line.to_str().ok());
    let mut challenges = lines.flat_map(|line| http_auth::ChallengeParser::new(line).map_while(Result::ok));
    challenges.find_map(|challenge| DigestClient::try_from(&challenge).ok())
}

fn credentials(url: &Url) -> Option<(String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let has_any = !url.username().is_empty() || url.password().is_some();
    has_any.then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default())))
}

fn secret(bytes: &[u8]) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_bytes(bytes).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn own_headers(access: &Access) -> Result<HeaderMap, Failure> {
    let header = |(name, value): &(String, String)| {
        HeaderName::try_from(name.trim()).ok().zip(secret(value.trim().as_bytes())).ok_or_else(|| {
            Failure::new(Reason::Internal, "one of the source's headers is not valid in HTTP; set --header again")
        })
    };
    access.headers.iter().map(header).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(set_at: &str, lines: &[&str], asked_at: &str) -> String {
        let mut session = Session::default();
        let headers = lines.iter().map(|line| (header::SET_COOKIE, line.parse().unwrap())).collect();
        session.keep_cookies(&set_at.parse().unwrap(), &headers);
        let headers = session.headers(&asked_at.parse().unwrap()).unwrap();
        headers.get(header::COOKIE).map_or("", |value| value.to_str().unwrap()).to_owned()
    }

    #[test]
    fn a_cookie_goes_only_where_its_domain_path_and_security_allow() {
        let lines = [
            "host=1; Path=/",
            "site=1; Domain=example.co.uk; Path=/",
            "suffix=1; Domain=co.uk; Path=/",
            "foreign=1; Domain=other.co.uk; Path=/",
            "path=1; Path=/news",
            "secure=1; Secure; Path=/",
            "expired=1; Max-Age=0; Path=/",
        ];
        for (asked_at, cookies) in [
            ("https://www.example.co.uk/news/rss", "path=1; host=1; secure=1; site=1"),
            ("http://www.example.co.uk/newsletter", "host=1; site=1"),
            ("https://feeds.example.co.uk/", "site=1"),
            ("https://other.co.uk/", ""),
        ] {
            assert_eq!(sent("https://www.example.co.uk/rss", &lines, asked_at), cookies, "{asked_at}");
        }
    }
}
