//! Managing output feeds.

use axum::Json;
use axum::extract::State;
use shinchaku_records::{Feed, NewFeed, Page, Paging};
use shinchaku_service::{Context, OutputFeeds, Result};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /feeds", "list_feeds", "List the output feeds", list).query::<Paging>().gives(page::<Feed>()),
        api("POST /feeds", "add_feed", "Make a feed of a source, a tag or a search", add)
            .takes::<NewFeed>()
            .gives(record::<Feed>()),
        api("DELETE /feeds/{id}", "remove_feed", "Make a feed's key worthless", remove).gives(record::<Feed>()),
    ]
}

async fn list(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Feed>>> {
    OutputFeeds::new(&context).list(&paging).await.map(Json)
}

async fn add(State(context): State<Context>, JsonBody(request): JsonBody<NewFeed>) -> Result<Json<Feed>> {
    OutputFeeds::new(&context).add(request).await.map(Json)
}

async fn remove(State(context): State<Context>, Id(id): Id) -> Result<Json<Feed>> {
    OutputFeeds::new(&context).remove(&id).await.map(Json)
}
