//! Polls: asking for them, waiting for them, and their records.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use shinchaku_records::{
    Asked, AskedPolls, Page, Paging, Poll, PollRequest, PollsDone, RobotsRecord, Scope, SkippedQuery, SkippedUrl, Why,
    WhyQuery,
};
use shinchaku_service::{Audits, Context, Error, Observations, Polls, Result, SkippedUrls};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{JSON, Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    let asked = "It is asked for, and can be waited on.";
    vec![
        api("POST /sources/{id}/poll", "poll_source", "Poll a source now", ask).response(
            "202",
            asked,
            [(JSON, record::<Asked>())],
        ),
        api("POST /polls", "poll_sources", "Poll those named, all, or those that are due", ask_many)
            .takes::<PollRequest>()
            .response("202", asked, [(JSON, record::<AskedPolls>())]),
        api("POST /audits", "audit_sources", "Poll those named, or all, and then compare them with their sites", audit)
            .takes::<PollRequest>()
            .response(
                "202",
                "The polls, each of which names its audit once it is done.",
                [(JSON, record::<AskedPolls>())],
            ),
        api("POST /polls/wait", "wait_for_polls", "Wait some seconds for any of these polls to be done", wait)
            .scopes(&[Scope::Read])
            .takes::<AskedPolls>()
            .gives(record::<PollsDone>()),
        api("GET /polls", "list_polls", "The poll records, oldest first", log)
            .scopes(&[Scope::Read])
            .query::<Paging>()
            .gives(page::<Poll>()),
        api("GET /polls/{id}", "show_poll", "Show a poll, done or not", show)
            .scopes(&[Scope::Read])
            .gives(record::<Poll>()),
        api("GET /sources/{id}/polls", "list_source_polls", "A source's poll records, oldest first", source_log)
            .scopes(&[Scope::Read])
            .query::<Paging>()
            .gives(page::<Poll>()),
        api(
            "GET /sources/{id}/robots",
            "list_robots_files",
            "Each robots.txt that a source's origin has served",
            robots,
        )
        .scopes(&[Scope::Read])
        .query::<Paging>()
        .gives(page::<RobotsRecord>()),
        api(
            "GET /sources/{id}/skipped",
            "list_skipped_urls",
            "The URLs that were left out, or have left a sitemap",
            skipped,
        )
        .scopes(&[Scope::Read])
        .query::<SkippedQuery>()
        .gives(page::<SkippedUrl>()),
        api("GET /why", "why", "May one report no news, and if not, why", why)
            .scopes(&[Scope::Read])
            .query::<WhyQuery>()
            .gives(record::<Why>()),
    ]
}

async fn ask(State(context): State<Context>, Id(id): Id) -> Result<(StatusCode, Json<Asked>)> {
    Ok((StatusCode::ACCEPTED, Json(Asked { id: Polls::new(&context).ask(&id).await? })))
}

async fn ask_many(
    State(context): State<Context>,
    JsonBody(request): JsonBody<PollRequest>,
) -> Result<(StatusCode, Json<AskedPolls>)> {
    Ok((StatusCode::ACCEPTED, Json(AskedPolls { ids: Polls::new(&context).ask_many(request).await? })))
}

async fn audit(
    State(context): State<Context>,
    JsonBody(request): JsonBody<PollRequest>,
) -> Result<(StatusCode, Json<AskedPolls>)> {
    Ok((StatusCode::ACCEPTED, Json(AskedPolls { ids: Audits::new(&context).ask(request).await? })))
}

async fn wait(State(context): State<Context>, JsonBody(asked): JsonBody<AskedPolls>) -> Result<Json<PollsDone>> {
    Polls::new(&context).wait_for(&asked.ids).await.map(Json)
}

async fn show(State(context): State<Context>, Id(id): Id) -> Result<Json<Poll>> {
    Polls::new(&context).get(id.parse().map_err(Error::not_found)?).await.map(Json)
}

async fn log(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Poll>>> {
    Polls::new(&context).log(None, &paging, false).await.map(Json)
}

async fn source_log(
    State(context): State<Context>,
    Id(id): Id,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Poll>>> {
    Polls::new(&context).log(Some(&id), &paging, false).await.map(Json)
}

async fn robots(
    State(context): State<Context>,
    Id(id): Id,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<RobotsRecord>>> {
    Polls::new(&context).robots_files(&id, &paging).await.map(Json)
}

async fn skipped(
    State(context): State<Context>,
    Id(id): Id,
    Query(query): Query<SkippedQuery>,
) -> Result<Json<Page<SkippedUrl>>> {
    SkippedUrls::new(&context).list(&id, &query).await.map(Json)
}

async fn why(State(context): State<Context>, Query(query): Query<WhyQuery>) -> Result<Json<Why>> {
    Observations::new(&context).why(&query).await.map(Json)
}
