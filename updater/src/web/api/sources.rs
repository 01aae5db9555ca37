//! Sources, and finding ways to watch a site.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value};
use shinchaku_records::{Discover, Discovery, Imported, NewSource, Page, Repair, Source, SourceQuery};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::extract::{self, Id, JsonBody, Query};

/// A million sources are more than other requests may be.
const LARGEST_IMPORT: usize = 256 << 20;

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/sources", get(list).post(add))
        .route("/sources/{id}", get(show).patch(edit).delete(remove))
        .route("/sources/{id}/repair", post(repair))
        .route("/discover", post(discover))
        .route("/import", post(import))
        .route("/export", get(export))
}

async fn list(State(updater): State<Updater>, Query(query): Query<SourceQuery>) -> Result<Json<Page<Source>>> {
    updater.sources(&query).await.map(Json)
}

async fn add(
    State(updater): State<Updater>,
    JsonBody(fields): JsonBody<Map<String, Value>>,
) -> Result<(StatusCode, Json<Source>)> {
    // A mistyped option must not be dropped in silence, and serde cannot refuse one beside flattened fields.
    let known = serde_json::json!(NewSource::default());
    if let Some(name) = fields.keys().find(|name| known.get(name).is_none()) {
        return Err(Error::invalid(format!("a source has no field {name:?}")));
    }
    let given = fields.into_iter().filter(|(_, value)| !value.is_null()).collect();
    let new = serde_json::from_value(Value::Object(given)).map_err(|error| Error::invalid(error.to_string()))?;
    let (source, is_new) = updater.add_source(new).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(source)))
}

async fn show(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Source>> {
    updater.source(&id).await.map(Json)
}

async fn edit(
    State(updater): State<Updater>,
    Id(id): Id,
    JsonBody(patch): JsonBody<Map<String, Value>>,
) -> Result<Json<Source>> {
    updater.edit_source(&id, patch).await.map(Json)
}

async fn remove(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Source>> {
    updater.remove_source(&id).await.map(Json)
}

async fn repair(State(updater): State<Updater>, Id(id): Id) -> Result<Json<Repair>> {
    updater.repair(&id).await.map(Json)
}

async fn discover(State(updater): State<Updater>, JsonBody(request): JsonBody<Discover>) -> Result<Json<Discovery>> {
    updater.discover(request).await.map(Json)
}

async fn import(State(updater): State<Updater>, request: Request) -> Result<Json<Imported>> {
    let file = extract::body(request, LARGEST_IMPORT.max(updater.settings().max_request)).await?;
    updater.import(file).await.map(Json)
}

async fn export(State(updater): State<Updater>) -> Result<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "text/x-opml; charset=utf-8")], updater.export().await?))
}
