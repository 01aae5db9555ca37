//! A request that the browser has paused, and the ways to answer it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use shinchaku_shared::address::bare;
use url::Url;

use super::devtools::DevTools;
use crate::web::{PageRequest, is_fetchable};

/// The page's headers that may go into an archive. Any other may hold a token.
const PUBLIC_HEADERS: [HeaderName; 3] = [header::ACCEPT, header::CONTENT_TYPE, header::ORIGIN];
/// Headers of one connection or one coding of the body, which are our client's business in both directions.
const TRANSPORT_HEADERS: [HeaderName; 7] = [
    header::ACCEPT_ENCODING,
    header::CONNECTION,
    header::CONTENT_ENCODING,
    header::CONTENT_LENGTH,
    header::HOST,
    header::TRANSFER_ENCODING,
    header::USER_AGENT,
];

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The document of the tab itself.
    Navigation,
    Frame,
    Script,
    /// What a script asks for.
    Data,
    Style,
    /// An image, a font, a sound or a video.
    Media,
    /// What no list depends on (a prefetch, a beacon, a stream), and what would change something on the site.
    Unwanted,
}

pub(super) struct Intercepted {
    id: String,
    pub purpose: Purpose,
    pub request: PageRequest,
}

/// The parameters of `Fetch.requestPaused`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: String,
    #[serde(default)]
    frame_id: String,
    resource_type: String,
    request: PausedRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PausedRequest {
    url: Url,
    method: String,
    headers: BTreeMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<Value>,
}

impl Intercepted {
    /// Refuses a request that cannot be read. `top_frame` is the id of the tab's own frame.
    pub(super) fn read(params: &Value, top_frame: &str, devtools: &DevTools) -> Option<Intercepted> {
        let read = Paused::deserialize(params).ok().and_then(|paused| Intercepted::of(paused, top_frame));
        if read.is_none() {
            abort(devtools, params["requestId"].as_str().unwrap_or_default());
        }
        read
    }

    fn of(paused: Paused, top_frame: &str) -> Option<Intercepted> {
        let PausedRequest { url, method, headers, post_data_entries } = paused.request;
        let (method, headers) = (method.parse::<Method>().ok()?, headers.iter().filter_map(page_header).collect());
        let parts = post_data_entries.iter().map(|part| STANDARD.decode(part["bytes"].as_str()?).ok());
        let body = parts.collect::<Option<Vec<_>>>()?.concat().into();
        let request = PageRequest { url: bare(url), method, headers, body };
        let purpose = purpose(&paused.resource_type, paused.frame_id == top_frame, &request);
        Some(Intercepted { id: paused.request_id, purpose, request })
    }

    /// `body` is decompressed.
    pub(super) fn fulfil(&self, devtools: &DevTools, status: StatusCode, headers: &HeaderMap, body: &[u8]) {
        let lines = headers.iter().filter(|(name, _)| !TRANSPORT_HEADERS.contains(name));
        let lines: Vec<_> = lines.map(|(name, value)| [name.as_ref(), &b": "[..], value.as_bytes()].concat()).collect();
        let response = json!({
            "requestId": self.id,
            "responseCode": status.as_u16(),
            "responsePhrase": status.canonical_reason().unwrap_or("Unknown"),
            "binaryResponseHeaders": STANDARD.encode(lines.join(&0)),
            "body": STANDARD.encode(body),
        });
        devtools.notify(None, "Fetch.fulfillRequest", response);
    }

    /// A refused navigation leaves the tab as it was.
    pub(super) fn refuse(&self, devtools: &DevTools) {
        abort(devtools, &self.id);
    }
}

fn abort(devtools: &DevTools, id: &str) {
    devtools.notify(None, "Fetch.failRequest", json!({"requestId": id, "errorReason": "Aborted"}));
}

/// Client hints are dropped with the browser's User-Agent, since sites are told who we are.
fn page_header((name, value): (&String, &String)) -> Option<(HeaderName, HeaderValue)> {
    let (name, mut value) = (HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?);
    value.set_sensitive(!PUBLIC_HEADERS.contains(&name));
    (!TRANSPORT_HEADERS.contains(&name) && !name.as_str().starts_with("sec-ch-")).then_some((name, value))
}

fn purpose(resource_type: &str, is_top_frame: bool, request: &PageRequest) -> Purpose {
    let PageRequest { url, method, headers, .. } = request;
    let is_query = [Method::GET, Method::HEAD, Method::POST, Method::OPTIONS].contains(method);
    let wants_image = headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"image/"));
    match resource_type {
        _ if !is_fetchable(url) || !is_query || headers.contains_key("sec-purpose") => Purpose::Unwanted,
        // A script may not send a form, which is how a login or a challenge is answered.
        "Document" if method != Method::GET => Purpose::Unwanted,
        "Document" if is_top_frame => Purpose::Navigation,
        "Document" => Purpose::Frame,
        "Image" | "Font" | "Media" | "TextTrack" => Purpose::Media,
        "Other" if wants_image => Purpose::Media,
        // The script of a worker is among the others.
        "Script" | "Other" => Purpose::Script,
        "XHR" | "Fetch" | "Preflight" => Purpose::Data,
        "Stylesheet" => Purpose::Style,
        _ => Purpose::Unwanted,
    }
}
