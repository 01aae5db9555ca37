//! Tokens with narrower rights than the admin's.

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{delete, get};
use axum::{Json, Router};
use shinchaku_records::{NewToken, Page, Paging, Token};

use crate::Updater;
use crate::service::Result;
use crate::web::extract::{Id, JsonBody, Query};

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/tokens", get(list).post(add)).route("/tokens/{id}", delete(revoke))
}

async fn list(State(updater): State<Updater>, Query(paging): Query<Paging>) -> Result<Json<Page<Token>>> {
    updater.tokens(&paging).await.map(Json)
}

async fn add(State(updater): State<Updater>, JsonBody(new): JsonBody<NewToken>) -> Result<(StatusCode, Json<Token>)> {
    Ok((StatusCode::CREATED, Json(updater.add_token(new).await?)))
}

async fn revoke(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Token>> {
    updater.revoke_token(&id).await.map(Json)
}
