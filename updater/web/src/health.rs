//! For supervisors and monitors. These need no token, and show no source or entry.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use shinchaku_service::{Context, Health, Result};

use crate::route::{Route, public};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        public("GET /healthz", "alive", "Whether the process is alive", alive).gives_text(["text/plain"]),
        public("GET /readyz", "ready", "Whether it reaches its services", ready).gives_text(["text/plain"]),
        public("GET /metrics", "metrics", "Metrics for Prometheus", metrics)
            .gives_text(["application/openmetrics-text"]),
    ]
}

async fn alive() -> &'static str {
    "alive\n"
}

async fn ready(State(context): State<Context>) -> Result<&'static str> {
    Health::new(&context).check_ready().await.map(|()| "ready\n")
}

async fn metrics(State(context): State<Context>) -> Result<impl IntoResponse> {
    Ok((
        [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        Health::new(&context).metrics().await?,
    ))
}
