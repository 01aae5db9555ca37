//! For supervisors and monitors. These need no token, and show no source or entry.

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;

use crate::Updater;
use crate::service::Result;

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/healthz", get(alive)).route("/readyz", get(ready)).route("/metrics", get(metrics))
}

async fn alive() -> &'static str {
    "alive\n"
}

async fn ready(State(updater): State<Updater>) -> Result<&'static str> {
    updater.check_ready().await.map(|()| "ready\n")
}

async fn metrics(State(updater): State<Updater>) -> Result<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], updater.metrics().await?))
}
