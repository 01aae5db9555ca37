//! Polls: asking for them, waiting for them, and their records.

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use shinchaku_records::{Asked, AskedPolls, Page, Paging, Poll, PollRequest, PollsDone, RobotsRecord};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::extract::{Id, JsonBody, Query};

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/polls", get(log).post(ask_many))
        .route("/polls/wait", post(wait))
        .route("/polls/{id}", get(show))
        .route("/sources/{id}/poll", post(ask))
        .route("/sources/{id}/polls", get(source_log))
        .route("/sources/{id}/robots", get(robots))
}

async fn ask(State(updater): State<Updater>, Id(id): Id) -> Result<(StatusCode, Json<Asked>)> {
    Ok((StatusCode::ACCEPTED, Json(Asked { id: updater.ask_poll(&id).await? })))
}

async fn ask_many(
    State(updater): State<Updater>,
    JsonBody(request): JsonBody<PollRequest>,
) -> Result<(StatusCode, Json<AskedPolls>)> {
    Ok((StatusCode::ACCEPTED, Json(AskedPolls { ids: updater.ask_polls(request).await? })))
}

async fn wait(State(updater): State<Updater>, JsonBody(asked): JsonBody<AskedPolls>) -> Result<Json<PollsDone>> {
    updater.wait_for_polls(&asked.ids).await.map(Json)
}

async fn show(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Poll>> {
    updater.poll(id.parse().map_err(Error::not_found)?).await.map(Json)
}

async fn log(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<Poll>>> {
    updater.poll_log(None, &paging, false).await.map(Json)
}

async fn source_log(
    State(updater): State<Updater>,
    Id(id): Id,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Poll>>> {
    updater.poll_log(Some(&id), &paging, false).await.map(Json)
}

async fn robots(
    State(updater): State<Updater>,
    Id(id): Id,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<RobotsRecord>>> {
    updater.robots_files(&id, &paging).await.map(Json)
}
