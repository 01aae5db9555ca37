//! Leases for outside crawlers.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use shinchaku_records::{Fetched, Lease, LeaseQuota, Page, Poll, Scope};
use shinchaku_service::{Context, Handback, OutsideCrawlers, Result};

use crate::extract::{Id, JsonBody, Query, RawBody};
use crate::route::{Route, api, page, plain, record};

pub(crate) fn routes() -> Vec<Route> {
    let handing_back = api("POST /leases/{lease}", "hand_back", "Hand back the body as fetched", hand_back)
        .scopes(&[Scope::Crawl])
        .query::<Fetched>()
        .takes_as("*/*", plain::<String>())
        .gives(record::<Poll>());
    let headers = ["Content-Encoding", "ETag", "Last-Modified", "Retry-After", "Cache-Control", "Expires"];
    vec![
        api("POST /leases", "take_leases", "Take the external sources that are due", take)
            .scopes(&[Scope::Crawl])
            .takes::<LeaseQuota>()
            .gives(page::<Lease>()),
        headers.into_iter().fold(handing_back, |route, name| route.header(name, "As the site sent it.")),
    ]
}

async fn take(State(context): State<Context>, JsonBody(quota): JsonBody<LeaseQuota>) -> Result<Json<Page<Lease>>> {
    OutsideCrawlers::new(&context).lease(&quota).await.map(Json)
}

async fn hand_back(
    State(context): State<Context>,
    Id(lease): Id,
    Query(fetched): Query<Fetched>,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<Json<Poll>> {
    OutsideCrawlers::new(&context).hand_back(&lease, Handback { fetched, headers, body }).await.map(Json)
}
