//! Sources, and finding ways to watch a site.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use futures_util::StreamExt;
use serde_json::{Map, Value};
use shinchaku_records::{
    Discover, Discovered, Discovery, ImportQuery, Imported, NewSource, Page, Repair, Scope, Source, SourceQuery,
};
use shinchaku_service::{Caller, Context, Discoveries, Error, Mailboxes, Opml, Result, Sources, import_with_discovery};

use crate::bodies::SourcePatch;
use crate::extract::{self, Id, JsonBody, Query, RawBody};
use crate::route::{JSON, Route, api, page, plain, record};

/// A million sources are more than other requests may be.
const LARGEST_IMPORT: usize = 256 << 20;
const JSON_LINES: &str = "application/x-ndjson";

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /sources", "list_sources", "List the sources", list)
            .scopes(&[Scope::Read])
            .query::<SourceQuery>()
            .gives(page::<Source>()),
        api("POST /sources", "add_source", "Find the best way to watch a URL, and add it", add)
            .takes::<NewSource>()
            .response("201", "It is added.", [(JSON, record::<Source>())])
            .response("200", "It was watched already.", [(JSON, record::<Source>())]),
        api("GET /sources/{id}", "show_source", "Show a source", show).scopes(&[Scope::Read]).gives(record::<Source>()),
        api("PATCH /sources/{id}", "edit_source", "Change, pause or resume a source", edit)
            .takes::<SourcePatch>()
            .gives(record::<Source>()),
        api("DELETE /sources/{id}", "remove_source", "Delete a source and its entries", remove)
            .gives(record::<Source>()),
        api("POST /sources/{id}/repair", "repair_source", "Propose a new selector or address", repair)
            .gives(record::<Repair>()),
        api("POST /sources/{id}/mail-address", "replace_mail_address", "Give a push source a new one", replace_address)
            .gives(record::<Source>()),
        api("POST /discover", "discover", "Find the ways to watch a site", discover)
            .takes::<Discover>()
            .gives(record::<Discovery>()),
        api("POST /import", "import", "Add the sources of OPML, a list of URLs or a table", import)
            .query::<ImportQuery>()
            .takes_as("text/x-opml", plain::<String>())
            .takes_as("text/plain", plain::<String>())
            .gives(record::<Imported>()),
        api("POST /import/discover", "import_discover", "Add each address of a list as `add` does", import_discover)
            .query::<ImportQuery>()
            .takes_as("text/x-opml", plain::<String>())
            .takes_as("text/plain", plain::<String>())
            .response("200", "A line for each address, as soon as it is done.", [(JSON_LINES, record::<Discovered>())]),
        api("GET /export", "export", "The polled sources as OPML", export).gives_text(["text/x-opml"]),
    ]
}

async fn list(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<SourceQuery>,
) -> Result<Json<Page<Source>>> {
    let page = Sources::new(&context).list(&query).await?;
    Ok(Json(Page { items: page.items.into_iter().map(|source| shown_to(&caller, source)).collect(), ..page }))
}

/// Whoever knows a source's mail address can push to it, which a token that only reads may not.
fn shown_to(caller: &Caller, source: Source) -> Source {
    if matches!(caller, Caller::Admin) { source } else { Source { mail_address: None, ..source } }
}

async fn add(
    State(context): State<Context>,
    JsonBody(fields): JsonBody<Map<String, Value>>,
) -> Result<(StatusCode, Json<Source>)> {
    // A mistyped option must not be dropped in silence, and serde cannot refuse one beside flattened fields.
    let known = serde_json::json!(NewSource::default());
    if let Some(name) = fields.keys().find(|name| known.get(name).is_none()) {
        return Err(Error::invalid(format!("a source has no field {name:?}")));
    }
    let given = fields.into_iter().filter(|(_, value)| !value.is_null()).collect();
    let new = serde_json::from_value(Value::Object(given)).map_err(|error| Error::invalid(error.to_string()))?;
    let (source, is_new) = Sources::new(&context).add(new).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(source)))
}

async fn show(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<Source>> {
    Ok(Json(shown_to(&caller, Sources::new(&context).get(&id).await?)))
}

async fn replace_address(State(context): State<Context>, Id(id): Id) -> Result<Json<Source>> {
    Mailboxes::new(&context).replace(&id).await.map(Json)
}

async fn edit(
    State(context): State<Context>,
    Id(id): Id,
    JsonBody(patch): JsonBody<Map<String, Value>>,
) -> Result<Json<Source>> {
    Sources::new(&context).edit(&id, patch).await.map(Json)
}

async fn remove(State(context): State<Context>, Id(id): Id) -> Result<Json<Source>> {
    Sources::new(&context).remove(&id).await.map(Json)
}

async fn repair(State(context): State<Context>, Id(id): Id) -> Result<Json<Repair>> {
    Discoveries::new(&context).repair(&id).await.map(Json)
}

async fn discover(State(context): State<Context>, JsonBody(request): JsonBody<Discover>) -> Result<Json<Discovery>> {
    Discoveries::new(&context).discover(request).await.map(Json)
}

async fn import(
    State(context): State<Context>,
    Query(query): Query<ImportQuery>,
    request: Request,
) -> Result<Json<Imported>> {
    let file = extract::body(request, LARGEST_IMPORT.max(context.settings().max_request)).await?;
    Opml::new(&context).import(file, &query).await.map(Json)
}

async fn import_discover(
    State(context): State<Context>,
    Query(query): Query<ImportQuery>,
    RawBody(file): RawBody,
) -> Result<impl IntoResponse> {
    let lines = import_with_discovery(&context, file, query).await?;
    let body = Body::from_stream(lines.map(|line| serde_json::to_string(&line).map(|json| json + "\n")));
    // nginx would otherwise hold lines back.
    Ok(([("content-type", JSON_LINES), ("x-accel-buffering", "no")], body))
}

async fn export(State(context): State<Context>) -> Result<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "text/x-opml; charset=utf-8")], Opml::new(&context).export().await?))
}
