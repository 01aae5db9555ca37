//! Looking after readers, and the two lookups that a reader shares with other tokens: one entry, and the tags.

use axum::extract::State;
use axum::{Extension, Json};
use shinchaku_records::{Entry, Page, Paging, Reader, Scope, Share, Sharing, Tag};
use shinchaku_service::{Caller, Context, Lookups, Readers, Result};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /readers", "list_readers", "List the readers", list).query::<Paging>().gives(page::<Reader>()),
        api("DELETE /readers/{name}", "remove_reader", "Delete a reader's tokens, subscriptions and marks", remove)
            .gives(record::<Reader>()),
        api("GET /sources/{id}/sharing", "show_sharing", "Which readers see a source", sharing)
            .gives(record::<Sharing>()),
        api("POST /sources/{id}/sharing", "share", "Show a source to readers, or hide it from them", share)
            .takes::<Share>()
            .gives(record::<Sharing>()),
    ]
}

pub(crate) fn lookups() -> Vec<Route> {
    vec![
        api("GET /entries/{cursor}", "show_entry", "One entry", entry)
            .scopes(&[Scope::Read, Scope::Reader])
            .gives(record::<Entry>()),
        api("GET /tags", "list_tags", "The tags with their counts; for a reader, its folders", tags)
            .scopes(&[Scope::Read, Scope::Reader])
            .query::<Paging>()
            .gives(page::<Tag>()),
    ]
}

async fn list(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Reader>>> {
    Readers::new(&context).page(&paging).await.map(Json)
}

async fn remove(State(context): State<Context>, Id(name): Id) -> Result<Json<Reader>> {
    Readers::new(&context).remove(&name).await.map(Json)
}

async fn sharing(State(context): State<Context>, Id(id): Id) -> Result<Json<Sharing>> {
    Readers::new(&context).sharing(&id).await.map(Json)
}

async fn share(State(context): State<Context>, Id(id): Id, JsonBody(share): JsonBody<Share>) -> Result<Json<Sharing>> {
    Readers::new(&context).share(&id, share).await.map(Json)
}

async fn entry(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Id(cursor): Id,
) -> Result<Json<Entry>> {
    Lookups::new(&context, caller).entry(&cursor).await.map(Json)
}

async fn tags(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Tag>>> {
    Lookups::new(&context, caller).tags(&paging).await.map(Json)
}
