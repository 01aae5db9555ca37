//! What a reader does: subscriptions, entries and marks. `/read` calls the same handlers with its session.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Deserialize;
use shinchaku_records::{
    Imported, MarkedEntry, MarkedEntryQuery, Marks, NewSubscription, Page, Paging, ReadAll, Scope, Subscription,
    SubscriptionChange, SubscriptionStatus,
};
use shinchaku_service::{Caller, Context, Error, ReaderIdentity, Readers, Reading, Result};

use crate::extract::{Id, JsonBody, Query, RawBody};
use crate::route::{Route, api, page, plain, record};

pub(crate) fn routes() -> Vec<Route> {
    let routes = [
        api("GET /reader/subscriptions", "list_subscriptions", "A reader's sources, with unread counts", subscriptions)
            .query::<Paging>()
            .gives(page::<SubscriptionStatus>()),
        api("POST /reader/subscriptions", "subscribe", "Subscribe to an address", subscribe)
            .takes::<NewSubscription>()
            .gives(record::<Subscription>()),
        api("PATCH /reader/subscriptions/{id}", "change_subscription", "Rename, file, rate or unsubscribe", change)
            .takes::<SubscriptionChange>()
            .gives(record::<Subscription>()),
        api("POST /reader/import", "import_subscriptions", "Subscribe to the addresses of OPML or a list", import)
            .takes_as("text/x-opml", plain::<String>())
            .gives(record::<Imported>()),
        api("GET /reader/entries", "list_marked_entries", "A reader's entries, with their marks", entries)
            .query::<MarkedEntryQuery>()
            .gives(page::<MarkedEntry>()),
        api("POST /reader/marks", "mark", "Mark entries as read, starred or pinned, or take those marks off", mark)
            .takes::<Marks>()
            .response("204", "Done.", []),
        api("POST /reader/read-all", "read_all", "Mark all as read, up to a cursor", read_all)
            .takes::<ReadAll>()
            .response("204", "Done.", []),
    ];
    let meaning = "With the admin token: the reader's name. Unless given, the only reader, or else `admin`.";
    routes.into_iter().map(|route| route.scopes(&[Scope::Reader]).query_text("reader", meaning)).collect()
}

/// The reader of a reader token, or the one that the admin has named.
pub(crate) struct CurrentReader(pub ReaderIdentity);

#[derive(Deserialize)]
struct Named {
    reader: Option<String>,
}

impl FromRequestParts<Context> for CurrentReader {
    type Rejection = Error;
    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<CurrentReader> {
        let refusal = || Error::new(StatusCode::FORBIDDEN, "forbidden", "this takes a reader token");
        match parts.extensions.get::<Caller>().cloned().ok_or_else(refusal)? {
            Caller::Holder(token) => ReaderIdentity::of(token).map(CurrentReader).ok_or_else(refusal),
            Caller::Admin => {
                let Query(Named { reader }) = Query::from_request_parts(parts, context).await?;
                Readers::new(context).for_admin(reader.as_deref()).await.map(CurrentReader)
            }
        }
    }
}

pub(crate) async fn subscriptions(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<SubscriptionStatus>>> {
    Reading::new(&context, &reader).status_page(&paging).await.map(Json)
}

pub(crate) async fn subscribe(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    JsonBody(new): JsonBody<NewSubscription>,
) -> Result<Json<Subscription>> {
    Reading::new(&context, &reader).subscribe(new).await.map(Json)
}

pub(crate) async fn change(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    Id(id): Id,
    JsonBody(change): JsonBody<SubscriptionChange>,
) -> Result<Json<Subscription>> {
    Reading::new(&context, &reader).change(id.parse().map_err(Error::invalid)?, change).await.map(Json)
}

pub(crate) async fn import(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    RawBody(file): RawBody,
) -> Result<Json<Imported>> {
    Reading::new(&context, &reader).import(file).await.map(Json)
}

pub(crate) async fn entries(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    Query(query): Query<MarkedEntryQuery>,
) -> Result<Json<Page<MarkedEntry>>> {
    Reading::new(&context, &reader).entries(&query).await.map(Json)
}

pub(crate) async fn mark(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    JsonBody(marks): JsonBody<Marks>,
) -> Result<StatusCode> {
    Reading::new(&context, &reader).mark(&marks).await.map(|()| StatusCode::NO_CONTENT)
}

pub(crate) async fn read_all(
    State(context): State<Context>,
    CurrentReader(reader): CurrentReader,
    JsonBody(all): JsonBody<ReadAll>,
) -> Result<StatusCode> {
    Reading::new(&context, &reader).read_all(&all).await.map(|()| StatusCode::NO_CONTENT)
}
