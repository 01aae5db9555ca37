//! Output feeds. They need no token: the key in the path is the secret.

pub(crate) mod atom;
mod json;

use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use shinchaku_records::{Entry, Paging};
use shinchaku_service::{Context, Error, FeedPage, OutputFeeds, Result};
use shinchaku_shared::ids::Digest;

use crate::extract::{Id, Query};
use crate::route::{Route, public};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        public("GET /feeds/{file}", "read_feed", "An output feed; `file` is its key and `.atom` or `.json`", feed)
            .header("If-None-Match", "The `ETag` of an earlier answer.")
            .gives_text(["application/atom+xml", "application/feed+json"])
            .response("304", "Nothing has changed.", []),
    ]
}

async fn feed(
    State(context): State<Context>,
    Id(file): Id,
    Query(paging): Query<Paging>,
    headers: HeaderMap,
) -> Result<Response> {
    let (key, content_type, write): (_, _, fn(&FeedPage) -> String) = match file.rsplit_once('.') {
        Some((key, "atom")) => (key, "application/atom+xml; charset=utf-8", atom::write),
        Some((key, "json")) => (key, "application/feed+json", json::write),
        _ => return Err(Error::not_found("the address of a feed ends in .atom or .json")),
    };
    let body = write(&OutputFeeds::new(&context).page(key, &paging).await?);
    let tag = format!("\"{:016x}\"", Digest::of(&body).0);
    let caching = [(ETAG, tag.as_str()), (CACHE_CONTROL, "private, no-cache")];
    let mut known =
        headers.get_all(IF_NONE_MATCH).iter().filter_map(|tags| tags.to_str().ok()).flat_map(|tags| tags.split(','));
    if known.any(|known| ["*", &tag].contains(&known.trim().trim_start_matches("W/"))) {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let safety = [
        (CONTENT_TYPE, content_type),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (REFERRER_POLICY, "no-referrer"),
    ];
    Ok((caching, safety, body).into_response())
}

/// Publishers' own ids may be missing, repeat across sources, or change.
fn entry_id(entry: &Entry) -> String {
    format!("urn:shinchaku:entry:{}", entry.cursor)
}

/// The address of the page with older entries.
fn older(page: &FeedPage, address: &str) -> Option<String> {
    page.older.as_ref().map(|after| format!("{address}?after={after}"))
}
