//! Checking a source's options as they are given, and hiding their secrets when they are shown.

use std::time::Duration;

use http::{HeaderName, HeaderValue};
use shinchaku_records::Options;
use shinchaku_rules::options::{LONGEST_NAME, one_line, split_header};
use shinchaku_rules::query::Query;
use shinchaku_shared::message::Kind;
use shinchaku_shared::proxy::Proxy;
use shinchaku_shared::{address, duration, time};
use url::Url;

use crate::error::{Error, Result};

const HIDDEN: &str = "***";
const SHORTEST_INTERVAL: Duration = Duration::from_secs(60);
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 86_400);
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

pub(crate) fn checked_url(text: &str) -> Result<Url> {
    let url = address::parse(text).map_err(Error::invalid)?;
    if url.as_str().len() > LONGEST_URL
        || address::host(&url).len() > address::LONGEST_HOST
        || address::host(&url).is_empty()
    {
        return Err(Error::invalid(format!("url: it may be {LONGEST_URL} bytes long, with a host of 1 to 253")));
    }
    Ok(url)
}

/// `None` for `auto`.
pub(crate) fn checked_kind(text: Option<&str>) -> Result<Option<Kind>> {
    let kind = text.filter(|text| *text != "auto").map(str::parse).transpose();
    kind.map_err(|cause| Error::invalid(format!("kind: {cause} or auto")))
}

pub(crate) fn checked_query(text: &str) -> Result<Query> {
    text.parse().map_err(|error| Error::invalid(format!("query: {error}")))
}

/// A name or a tag on one line; `None` for a blank one.
pub(crate) fn checked_name(field: &str, text: &str) -> Result<Option<String>> {
    let name = one_line(text);
    if name.chars().count() > LONGEST_NAME {
        return Err(Error::invalid(format!("{field}: it may be {LONGEST_NAME} characters long")));
    }
    Ok(Some(name).filter(|name| !name.is_empty()))
}

/// The options in their stored form, in which what is blank is absent.
pub(crate) fn checked(mut options: Options, kind: Kind) -> Result<Options> {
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
        if kind == Kind::Json {
            if *field == "select" && !shinchaku_parser::is_json_path(selector) {
                return Err(wrong(field, "a list in JSON is named by its path, such as $.data.items".into()));
            }
            continue;
        }
        if kind != Kind::Page {
            return Err(wrong(field, format!("only a page or JSON has selectors, and this source is a {kind}")));
        }
        shinchaku_parser::page::check_selector(selector).map_err(|cause| wrong(field, cause))?;
    }
    time_zone.as_deref().map(time::zone).transpose().map_err(|cause| wrong("time_zone", cause))?;
    options.query = options.query.take().filter(|query| !query.trim().is_empty());
    options.query.as_deref().map(checked_query).transpose()?;
    let proxy = options.proxy.take().filter(|proxy| !proxy.trim().is_empty()).map(|proxy| proxy.parse::<Proxy>());
    options.proxy = proxy.transpose().map_err(|cause| wrong("proxy", cause))?.map(|proxy| proxy.to_string());
    if options.ignore_robots.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        return Err(wrong("ignore_robots", "give a reason; it goes on every poll record".into()));
    }
    if kind == Kind::Push && (options.external || options.control || options.every.is_some()) {
        return Err(Error::invalid("a push source is never polled, so it takes no `every`, `control` or `external`"));
    }
    if (kind == Kind::Push || options.external) && (options.full_text || options.archive || options.render) {
        return Err(Error::invalid("`full_text`, `archive` and `render` are for sources that our own fetchers poll"));
    }
    options.plain_polls &= options.render && kind == Kind::Page;
    for words in [&mut options.include, &mut options.exclude, &mut options.headers] {
        words.retain(|word| !word.trim().is_empty());
    }
    options.ignore_params =
        options.ignore_params.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect();
    if let Some(name) = options.ignore_params.iter().find(|name| name.contains(['=', '&', '?', ';', '#', ' '])) {
        return Err(wrong("ignore_params", format!("{name:?} is not a parameter's name; for ?from=top give from")));
    }
    if options.allow_empty && !matches!(kind, Kind::Page | Kind::Json) {
        return Err(wrong("allow_empty", format!("it is for a page or JSON, and this source is a {kind}")));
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
    let (name, value) = split_header(line).ok_or("write a header as `Name: value`")?;
    let known = HeaderName::try_from(name).map_err(|_| "a header's name may hold letters, digits and hyphens")?;
    HeaderValue::try_from(value)
        .map_err(|_| format!("the value of {name} holds a line break or a control character"))?;
    if RESERVED_HEADERS.contains(&known.as_str()) {
        return Err(format!("{name} is set by the fetcher itself"));
    }
    Ok(format!("{name}: {value}"))
}

pub(crate) fn redacted(mut options: Options) -> Options {
    for header in &mut options.headers {
        *header = format!("{}: {HIDDEN}", split_header(header).unwrap_or_default().0);
    }
    options.proxy = options.proxy.as_deref().map(address::redact);
    options
}

/// Puts the stored values back into headers that come as they were shown.
pub(crate) fn restore_headers(headers: &mut [String], stored: &[String]) {
    for header in headers {
        let Some((name, HIDDEN)) = split_header(header) else { continue };
        if let Some(stored) =
            stored.iter().find(|stored| split_header(stored).is_some_and(|(known, _)| known.eq_ignore_ascii_case(name)))
        {
            *header = stored.clone();
        }
    }
}

/// Puts the stored credentials back into a URL that comes with them as they were shown.
pub(crate) fn restore_credentials(url: Url, stored: Option<&Url>) -> Url {
    let is_shown = url.username() == HIDDEN && url.password().is_none();
    stored
        .filter(|_| is_shown)
        .map(|stored| address::with_credentials_at_origin(stored, address::without_credentials(&url)))
        .unwrap_or(url)
}

/// The text without the space around it, unless that leaves nothing.
pub(crate) fn filled(field: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::invalid(format!("{field}: it is blank; leave it out to take everything"))),
        text => Ok(text.to_owned()),
    }
}
