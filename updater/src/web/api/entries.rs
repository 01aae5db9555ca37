//! Entries, out and in.

use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::{Json, Router};
use shinchaku_records::{Entry, EntryQuery, Page, Poll};

use crate::Updater;
use crate::service::Result;
use crate::web::extract::{Id, Query, RawBody};

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/entries", get(list)).route("/sources/{id}/entries", post(push))
}

async fn list(State(updater): State<Updater>, Query(query): Query<EntryQuery>) -> Result<Json<Page<Entry>>> {
    updater.entries(&query).await.map(Json)
}

async fn push(
    State(updater): State<Updater>,
    Id(id): Id,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<Json<Poll>> {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(str::to_owned);
    updater.push(&id, body, content_type).await.map(Json)
}
