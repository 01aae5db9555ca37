//! Managing output feeds.

use axum::extract::State;
use axum::routing::{delete, get};
use axum::{Json, Router};
use shinchaku_records::{Feed, NewFeed, Page, Paging};

use crate::Updater;
use crate::service::Result;
use crate::web::extract::{Id, JsonBody, Query};

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/feeds", get(list).post(add)).route("/feeds/{id}", delete(remove))
}

async fn list(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<Feed>>> {
    updater.feeds(&paging).await.map(Json)
}

async fn add(State(updater): State<Updater>, JsonBody(request): JsonBody<NewFeed>) -> Result<Json<Feed>> {
    updater.add_feed(request).await.map(Json)
}

async fn remove(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Feed>> {
    updater.remove_feed(&id).await.map(Json)
}
