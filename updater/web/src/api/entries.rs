//! Entries, out and in.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use shinchaku_records::{Entry, EntryQuery, Page, Poll, Scope};
use shinchaku_service::{Context, Entries, Pushes, Result};

use crate::bodies::PushedEntries;
use crate::extract::{Id, Query, RawBody};
use crate::route::{JSON, Route, api, page, plain, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /entries", "list_entries", "Entries in the order stored", list)
            .scopes(&[Scope::Read])
            .query::<EntryQuery>()
            .gives(page::<Entry>()),
        api("POST /sources/{id}/entries", "push", "Store entries from JSON, JSON Lines, a feed document or mail", push)
            .scopes(&[Scope::Push])
            .takes::<PushedEntries>()
            .takes_as("*/*", plain::<String>())
            .response("200", "All is committed.", [(JSON, record::<Poll>())]),
    ]
}

async fn list(State(context): State<Context>, Query(query): Query<EntryQuery>) -> Result<Json<Page<Entry>>> {
    Entries::new(&context).list(&query).await.map(Json)
}

async fn push(
    State(context): State<Context>,
    Id(id): Id,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<Json<Poll>> {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(str::to_owned);
    Pushes::new(&context).push(&id, body, content_type).await.map(Json)
}
