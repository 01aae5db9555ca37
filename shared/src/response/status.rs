//! Whether a response is a document, and if not, why.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

use super::headers;
use crate::duration;
use crate::outcome::{Failure, Reason};

/// How much of an error page is searched for the signs of an anti-bot check.
const INSPECTED_BYTES: usize = 64 << 10;

/// Whether the headers say that a check for bots stands in the document's place.
pub fn announces_challenge(headers: &HeaderMap) -> bool {
    let says = |name, words: &[&str]| headers::text(headers, name).is_some_and(|it| words.contains(&&*it));
    says("cf-mitigated", &["challenge"])
        || says("x-vercel-mitigated", &["challenge"])
        || says("x-amzn-waf-action", &["challenge", "captcha"])
}

/// The failure that a response without a document stands for. `page` is its body, as far as it could be decoded,
/// and `is_wall` tells whether that is an anti-bot page.
pub fn refusal(status: StatusCode, headers: &HeaderMap, page: &[u8], is_wall: fn(&[u8]) -> bool) -> Failure {
    let page = &page[..page.len().min(INSPECTED_BYTES)];
    let answered = format!("the server answered {}", words(status));
    let may_be_challenge = !matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE);
    let is_challenge = announces_challenge(headers) || may_be_challenge && is_wall(page);
    let (reason, message) = match (status.as_u16(), headers::retry_after(headers)) {
        _ if is_challenge => (
            Reason::Challenge,
            format!(
                "{answered} with a CAPTCHA, login or anti-bot page, which is not worked around; ask the site for access"
            ),
        ),
        (429 | 503, Some(time)) => {
            (Reason::RateLimited, format!("{answered}, and asks us to stay away for {}", duration::show(time)))
        }
        (429, None) => (Reason::RateLimited, answered),
        (410, _) => (Reason::Gone, format!("{answered}: the document has been removed for good")),
        (401, _) => (Reason::HttpStatus, format!("{answered}; give valid credentials in the URL or with --header")),
        (407, _) => (Reason::HttpStatus, format!("{answered}; give a valid user name and password in the proxy's URL")),
        (304, _) => (Reason::HttpStatus, format!("{answered} to a request that was not conditional")),
        (301..=303 | 307 | 308, _) => {
            (Reason::HttpStatus, format!("{answered} without an http or https address to go to"))
        }
        _ => (Reason::HttpStatus, answered),
    };
    Failure { reason, message, root: is_html(page).then(|| "html".into()) }
}

/// Such as `404 Not Found`.
pub fn words(status: StatusCode) -> String {
    format!("{} {}", status.as_u16(), status.canonical_reason().unwrap_or_default()).trim_end().to_owned()
}

fn is_html(page: &[u8]) -> bool {
    let start = page[..page.len().min(1024)].to_ascii_lowercase();
    [&b"<html"[..], b"<!doctype html"].iter().any(|tag| start.windows(tag.len()).any(|bytes| bytes == *tag))
}
