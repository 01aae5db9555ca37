//! The callback of WebSub subscriptions. Its unguessable key stands in for a token.

use axum::Router;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::get;
use shinchaku_shared::response::headers::text;

use super::extract::{Id, Query, RawBody};
use crate::Updater;
use crate::service::{Intent, Result};

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/websub/{key}", get(verify).post(take))
}

async fn verify(
    State(updater): State<Updater>,
    Id(key): Id,
    Query(intent): Query<Intent>,
) -> Result<impl IntoResponse> {
    // The challenge is the caller's own text, and no browser may take it for a page.
    let headers = [(X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    Ok((headers, updater.verify_intent(&key, intent).await?))
}

async fn take(State(updater): State<Updater>, Id(key): Id, headers: HeaderMap, body: RawBody) -> Result<StatusCode> {
    updater.take_content(&key, text(&headers, "x-hub-signature"), text(&headers, CONTENT_TYPE), body.0).await?;
    Ok(StatusCode::ACCEPTED)
}
