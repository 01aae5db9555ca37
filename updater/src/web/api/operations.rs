//! How things stand, and parked messages.

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router};
use shinchaku_records::{DeadMessage, Page, Paging, Replay, Replayed, Status, Why, WhyQuery};

use crate::Updater;
use crate::service::Result;
use crate::web::extract::{Id, JsonBody, Query};

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/status", get(status))
        .route("/why", get(why))
        .route("/dead", get(list_dead))
        .route("/dead/replay", post(replay))
        .route("/dead/{id}", get(show_dead).delete(drop_dead))
}

async fn status(State(updater): State<Updater>) -> Result<Json<Status>> {
    updater.status().await.map(Json)
}

async fn why(State(updater): State<Updater>, Query(query): Query<WhyQuery>) -> Result<Json<Why>> {
    updater.why(&query).await.map(Json)
}

async fn list_dead(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<DeadMessage>>> {
    updater.dead_messages(&paging).await.map(Json)
}

async fn show_dead(State(updater): State<Updater>, Id(id): Id) -> Result<Json<DeadMessage>> {
    updater.dead_message(&id).await.map(Json)
}

async fn drop_dead(State(updater): State<Updater>, Id(id): Id) -> Result<Json<DeadMessage>> {
    updater.drop_dead(&id).await.map(Json)
}

async fn replay(State(updater): State<Updater>, JsonBody(request): JsonBody<Replay>) -> Result<Json<Replayed>> {
    updater.replay(request).await.map(Json)
}
