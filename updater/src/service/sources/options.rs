//! A source's options: checked when they are given, and turned into what the stages and the rules take.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue};
use shinchaku_records::Options;
use shinchaku_rules::filter::Filter;
use shinchaku_rules::schedule::Policy;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::{Access, Kind, ReadAs};
use shinchaku_shared::{address, codec, duration, time};
use url::Url;

use crate::service::{Error, Result};
use crate::store::{SourceRow, Target};

const HIDDEN: &str = "***";
const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 86_400);
/// Names and tags are indexed, and an index takes keys of a few thousand bytes.
const LONGEST_NAME: usize = 300;
const LONGEST_URL: usize = 8192;
/// Headers that belong to the protocol or to the cache.
const RESERVED_HEADERS: [&str; 7] = [
    "accept-encoding",
    "connection",
    "content-length",
    "host",
    "if-modified-since",
    "if-none-match",
    "transfer-encoding",
];

pub(in crate::service) fn checked_url(text: &str) -> Result<Url> {
    let url = address::parse(text).map_err(Error::invalid)?;
    if url.as_str().len() > LONGEST_URL || address::host(&url).len() > 253 || address::host(&url).is_empty() {
        return Err(Error::invalid(format!("url: it may be {LONGEST_URL} bytes long, with a host of 1 to 253")));
    }
    Ok(url)
}

/// `None` for `auto`.
pub(super) fn checked_kind(text: Option<&str>) -> Result<Option<Kind>> {
    let kind = text.filter(|text| *text != "auto").map(str::parse).transpose();
    kind.map_err(|cause| Error::invalid(format!("kind: {cause} or auto")))
}

/// A name or a tag on one line; `None` for a blank one.
pub(in crate::service) fn checked_name(field: &str, text: &str) -> Result<Option<String>> {
    let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if name.chars().count() > LONGEST_NAME {
        return Err(Error::invalid(format!("{field}: it may be {LONGEST_NAME} characters long")));
    }
    Ok(Some(name).filter(|name| !name.is_empty()))
}

/// A publisher's title, cut to the length of a name.
pub(in crate::service) fn name_from(title: &str) -> Option<String> {
    checked_name("name", &title.chars().take(LONGEST_NAME).collect::<String>()).ok().flatten()
}

/// The options in their stored form, in which what is blank is absent.
pub(in crate::service) fn checked(mut options: Options, kind: Kind) -> Result<Options> {
    let Options { every, select, select_link, select_title, select_date, time_zone, .. } = &mut options;
    let wrong = |field: &str, cause: String| Error::invalid(format!("{field}: {cause}"));
    for text in [&mut *every, &mut *select, &mut *select_link, &mut *select_title, &mut *select_date, &mut *time_zone] {
        *text = text.take().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    }
    if let Some(text) = every.take().filter(|text| text != "auto") {
        let interval = duration::parse(&text).map_err(|cause| wrong("every", cause))?;
        if !(SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(&interval) {
            return Err(wrong(
                "every",
                format!("{text} is out of range; a source is polled between every 1m and every 366d"),
            ));
        }
        *every = Some(text);
    }
    let selectors = [
        ("select", select),
        ("select_link", select_link),
        ("select_title", select_title),
        ("select_date", select_date),
    ];
    for (field, selector) in selectors.iter().filter_map(|(field, selector)| Some((field, selector.as_deref()?))) {
        if kind != Kind::Page {
            return Err(wrong(field, format!("only a page has selectors, and this source is a {kind}")));
        }
        shinchaku_parser::page::check_selector(selector).map_err(|cause| wrong(field, cause))?;
    }
    time_zone.as_deref().map(time::zone).transpose().map_err(|cause| wrong("time_zone", cause))?;
    if options.ignore_robots.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        return Err(wrong("ignore_robots", "give a reason; it goes on every poll record".into()));
    }
    if kind == Kind::Push && (options.external || options.control || options.every.is_some()) {
        return Err(Error::invalid("a push source is never polled, so it takes no `every`, `control` or `external`"));
    }
    for words in [&mut options.include, &mut options.exclude, &mut options.headers] {
        words.retain(|word| !word.trim().is_empty());
    }
    for header in &mut options.headers {
        *header = checked_header(header).map_err(|cause| wrong("headers", cause))?;
    }
    for tag in std::mem::take(&mut options.tags) {
        let tag = checked_name("tags", &tag)?.filter(|tag| !options.tags.contains(tag));
        options.tags.extend(tag);
    }
    Ok(options)
}

/// No message repeats the value, which may be a secret.
fn checked_header(line: &str) -> std::result::Result<String, String> {
    let (name, value) = split(line).ok_or("write a header as `Name: value`")?;
    let known = HeaderName::try_from(name).map_err(|_| "a header's name may hold letters, digits and hyphens")?;
    HeaderValue::try_from(value)
        .map_err(|_| format!("the value of {name} holds a line break or a control character"))?;
    if RESERVED_HEADERS.contains(&known.as_str()) {
        return Err(format!("{name} is set by the fetcher itself"));
    }
    Ok(format!("{name}: {value}"))
}

fn split(header: &str) -> Option<(&str, &str)> {
    header.split_once(':').map(|(name, value)| (name.trim(), value.trim()))
}

pub(super) fn redacted(mut options: Options) -> Options {
    for header in &mut options.headers {
        *header = format!("{}: {HIDDEN}", split(header).unwrap_or_default().0);
    }
    options
}

/// Puts the stored values back into headers that come as they were shown.
pub(super) fn restore_headers(headers: &mut [String], stored: &[String]) {
    for header in headers {
        let Some((name, HIDDEN)) = split(header) else { continue };
        if let Some(stored) =
            stored.iter().find(|stored| split(stored).is_some_and(|(known, _)| known.eq_ignore_ascii_case(name)))
        {
            *header = stored.clone();
        }
    }
}

/// `url` with the credentials of `home`, if it has the same origin.
pub(in crate::service) fn with_credentials_of(home: &Url, mut url: Url) -> Url {
    if url.origin() == home.origin() {
        let _ = (url.set_username(home.username()), url.set_password(home.password()));
    }
    url
}

/// Puts the stored credentials back into a URL that comes with them as they were shown.
pub(super) fn restore_credentials(url: Url, stored: Option<&Url>) -> Url {
    let is_shown = url.username() == HIDDEN && url.password().is_none();
    stored
        .filter(|_| is_shown)
        .map(|stored| with_credentials_of(stored, address::without_credentials(&url)))
        .unwrap_or(url)
}

pub(in crate::service) fn access(home: &Url, options: &Options) -> Access {
    let headers = options.headers.iter().filter_map(|header| split(header));
    Access {
        home: home.clone(),
        headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        allow_private: options.allow_private,
        ignore_robots: options.ignore_robots.clone(),
    }
}

pub(in crate::service) fn read_as(kind: Kind, options: &Options) -> ReadAs {
    let Options { select, select_link, select_title, select_date, time_zone, .. } = options.clone();
    ReadAs { kind, select, select_link, select_title, select_date, time_zone }
}

/// A digest of all that bears on what a poll of the source reads.
pub(in crate::service) fn options_digest(source: &SourceRow) -> Digest {
    let access = source.url.as_ref().map(|url| access(url, &source.options));
    Digest::of(codec::encode(&(access, read_as(source.kind, &source.options))))
}

pub(in crate::service) fn filter(source: &SourceRow) -> Filter {
    Filter::new(&source.options.include, &source.options.exclude)
}

pub(in crate::service) fn policy(source: &SourceRow, target: &Target) -> Policy {
    let every = source.options.every.as_deref().and_then(|every| duration::parse(every).ok());
    let pushed = target.state.hub.as_ref().is_some_and(|hub| hub.until > Some(time::Time::now()));
    Policy { kind: source.kind, every, pushed }
}

/// The host under which our fetchers poll the source; empty if they do not.
pub(in crate::service) fn host(source: &SourceRow) -> String {
    source.url.as_ref().filter(|_| !source.options.external).map(address::host).unwrap_or_default().to_owned()
}
