//! How things stand, and parked messages.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use shinchaku_records::{DeadMessage, Page, Paging, Replay, Replayed, Scope, Status};
use shinchaku_service::{Context, Health, ParkedMessages, Result};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{Route, api, page, plain, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /status", "status", "Totals, problems, queues and workers", status)
            .scopes(&[Scope::Read])
            .gives(record::<Status>()),
        api("GET /dead", "list_dead", "List the parked messages", list_dead)
            .query::<Paging>()
            .gives(page::<DeadMessage>()),
        api("GET /dead/{id}", "show_dead", "Show a parked message", show_dead).gives(record::<DeadMessage>()),
        api("DELETE /dead/{id}", "drop_dead", "Drop a parked message", drop_dead).gives(record::<DeadMessage>()),
        api("POST /dead/replay", "replay_dead", "Try parked messages again", replay)
            .takes::<Replay>()
            .gives(record::<Replayed>()),
        api("GET /openapi.json", "describe", "This description", describe)
            .scopes(&[Scope::Read, Scope::Push, Scope::Crawl, Scope::Reader])
            .gives(plain::<serde_json::Value>()),
    ]
}

async fn status(State(context): State<Context>) -> Result<Json<Status>> {
    Health::new(&context).status().await.map(Json)
}

async fn list_dead(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<DeadMessage>>> {
    ParkedMessages::new(&context).list(&paging).await.map(Json)
}

async fn show_dead(State(context): State<Context>, Id(id): Id) -> Result<Json<DeadMessage>> {
    ParkedMessages::new(&context).get(&id).await.map(Json)
}

async fn drop_dead(State(context): State<Context>, Id(id): Id) -> Result<Json<DeadMessage>> {
    ParkedMessages::new(&context).discard(&id).await.map(Json)
}

async fn replay(State(context): State<Context>, JsonBody(request): JsonBody<Replay>) -> Result<Json<Replayed>> {
    ParkedMessages::new(&context).replay(request).await.map(Json)
}

/// The OpenAPI description, as JSON. As a tree it would take a hundred times the memory.
#[derive(Clone)]
pub(crate) struct Description(pub Bytes);

async fn describe(Extension(Description(json)): Extension<Description>) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], json)
}
