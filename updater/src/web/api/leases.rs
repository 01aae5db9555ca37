//! Leases for outside crawlers.

use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::post;
use axum::{Json, Router};
use shinchaku_records::{Fetched, Lease, LeaseQuota, Page, Poll};

use crate::Updater;
use crate::service::{Handback, Result};
use crate::web::extract::{Id, JsonBody, Query, RawBody};

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/leases", post(take)).route("/leases/{lease}", post(hand_back))
}

async fn take(State(updater): State<Updater>, JsonBody(quota): JsonBody<LeaseQuota>) -> Result<Json<Page<Lease>>> {
    updater.lease_outside(&quota).await.map(Json)
}

async fn hand_back(
    State(updater): State<Updater>,
    Id(lease): Id,
    Query(fetched): Query<Fetched>,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<Json<Poll>> {
    updater.hand_back(&lease, Handback { fetched, headers, body }).await.map(Json)
}
