//! The proxy through which watched sites are reached.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::address;

/// The setting `PROXY`, or a source's `proxy`, which overrides it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Proxy {
    /// No proxy, even when the setting names one.
    Direct,
    /// The URL may hold the proxy's user name and password.
    Through(Url),
}

impl Proxy {
    pub fn url(&self) -> Option<&Url> {
        match self {
            Proxy::Direct => None,
            Proxy::Through(url) => Some(url),
        }
    }
}

impl FromStr for Proxy {
    type Err = String;

    /// An address with no scheme is that of an HTTP proxy, as for curl.
    fn from_str(text: &str) -> Result<Proxy, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("direct") {
            return Ok(Proxy::Direct);
        }
        let full = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let is_proxy = |url: &Url| {
            matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h")
                && url.has_host()
                && matches!(url.path(), "" | "/")
        };
        // The text is not repeated, since a password cannot be told from the rest in what is not a URL.
        Url::parse(&full).ok().filter(is_proxy).map(Proxy::Through).ok_or_else(|| {
            "this is not a proxy's address; write http://, https:// or socks5:// and then HOST:PORT, or `direct`".into()
        })
    }
}

/// With the user name and password, for storing. What is shown goes through [`address::redact`].
impl fmt::Display for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.url().map_or("direct", |url| url.as_str().trim_end_matches('/')))
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Proxy({})", address::redact(&self.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_is_read_as_people_type_it() {
        for (typed, meant) in [
            (" proxy.example:3128 ", "http://proxy.example:3128"),
            ("HTTPS://me:secret@proxy.example/", "https://me:secret@proxy.example"),
            ("socks5://10.0.0.1:1080", "socks5://10.0.0.1:1080"),
            ("Direct", "direct"),
        ] {
            assert_eq!(typed.parse::<Proxy>().unwrap().to_string(), meant);
        }
        for mistake in ["ftp://proxy.example", "http://", "http://me:secret@proxy.example/proxy.pac", "a b"] {
            assert!(!mistake.parse::<Proxy>().unwrap_err().contains("secret"), "{mistake}");
        }
    }
}
