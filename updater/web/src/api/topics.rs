//! Topics.

use axum::Json;
use axum::extract::State;
use shinchaku_records::{Page, Paging, SavedTopic, Scope};
use shinchaku_service::{Context, Result, Topics};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /topics", "list_topics", "List the topics", list)
            .scopes(&[Scope::Read])
            .query::<Paging>()
            .gives(page::<SavedTopic>()),
        api("POST /topics", "add_topic", "Name a query, or replace the query of that name", add)
            .takes::<SavedTopic>()
            .gives(record::<SavedTopic>()),
        api("DELETE /topics/{name}", "remove_topic", "Remove a topic", remove).gives(record::<SavedTopic>()),
    ]
}

async fn list(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<SavedTopic>>> {
    Topics::new(&context).list(&paging).await.map(Json)
}

async fn add(State(context): State<Context>, JsonBody(topic): JsonBody<SavedTopic>) -> Result<Json<SavedTopic>> {
    Topics::new(&context).put(topic).await.map(Json)
}

async fn remove(State(context): State<Context>, Id(name): Id) -> Result<Json<SavedTopic>> {
    Topics::new(&context).remove(&name).await.map(Json)
}
