//! The links in a document.

use url::Url;

/// Schemes that run code or read local data when followed.
const UNSAFE_SCHEMES: [&str; 5] = ["javascript", "vbscript", "data", "file", "blob"];

/// A base is copied into every link that is relative to it, so a longer one is not used.
const MAX_BASE_BYTES: usize = 8192;

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Whether a link is plainly absolute and on the web, judged without parsing it.
pub(crate) fn starts_as_web(link: &str) -> bool {
    link.starts_with("https://") || link.starts_with("http://")
}

/// The absolute form of `link`. `None` if it is blank, malformed, unsafe to follow, or relative with no `base`.
pub(crate) fn absolute(link: &str, base: Option<&Url>) -> Option<Url> {
    let link = Some(link.trim()).filter(|link| !link.is_empty())?;
    let base = base.filter(|base| base.as_str().len() <= MAX_BASE_BYTES);
    Url::options().base_url(base).parse(link).ok().filter(|url| !UNSAFE_SCHEMES.contains(&url.scheme()))
}

/// As [`absolute`], for a link that is to be fetched.
pub(crate) fn web(link: &str, base: Option<&Url>) -> Option<Url> {
    absolute(link, base).filter(is_web)
}
