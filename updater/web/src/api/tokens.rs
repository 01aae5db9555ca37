//! Tokens with narrower rights than the admin's.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use shinchaku_records::{NewToken, Page, Paging, Token};
use shinchaku_service::{Context, Result, Tokens};

use crate::extract::{Id, JsonBody, Query};
use crate::route::{JSON, Route, api, page, record};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /tokens", "list_tokens", "List the tokens", list).query::<Paging>().gives(page::<Token>()),
        api("POST /tokens", "add_token", "Make a token that may only read, push or crawl, or a reader's", add)
            .takes::<NewToken>()
            .response("201", "It is made. Only this answer has its secret.", [(JSON, record::<Token>())]),
        api("DELETE /tokens/{id}", "revoke_token", "Revoke a token", revoke).gives(record::<Token>()),
    ]
}

async fn list(State(context): State<Context>, Query(paging): Query<Paging>) -> Result<Json<Page<Token>>> {
    Tokens::new(&context).list(&paging).await.map(Json)
}

async fn add(State(context): State<Context>, JsonBody(new): JsonBody<NewToken>) -> Result<(StatusCode, Json<Token>)> {
    Ok((StatusCode::CREATED, Json(Tokens::new(&context).add(new).await?)))
}

async fn revoke(State(context): State<Context>, Id(id): Id) -> Result<Json<Token>> {
    Tokens::new(&context).revoke(&id).await.map(Json)
}
