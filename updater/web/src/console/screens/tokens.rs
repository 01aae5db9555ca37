//! Tokens for programs.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{NewToken, Page, Token};
use shinchaku_service::{Context, Error, Result, Tokens};

use crate::console::frame::{Done, Frame};
use crate::console::show::{Moment, Text};
use crate::extract::Id;

const TOKENS: &str = "/operations/tokens";

#[derive(Template)]
#[template(path = "tokens.html")]
struct TokenList<'a> {
    frame: &'a Frame,
    tokens: Page<Token>,
    /// Of the one that was just made.
    secret: Option<String>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route(TOKENS, get(list).post(make)).route("/operations/tokens/{id}/revoke", post(revoke))
}

async fn list(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let tokens = Tokens::new(&context).list(&frame.paging()).await?;
    frame.render(&TokenList { frame: &frame, tokens, secret: None })
}

async fn make(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let scope = frame.form.text("scope").parse().map_err(Error::invalid)?;
    let made = Tokens::new(&context)
        .add(NewToken {
            scope,
            name: frame.form.get("name"),
            source: frame.form.get("source"),
            may_subscribe: frame.form.has("may_subscribe"),
        })
        .await;
    let secret = frame.attempt(made).and_then(|made| made.token);
    let tokens = Tokens::new(&context).list(&frame.paging()).await?;
    frame.render(&TokenList { frame: &frame, tokens, secret })
}

async fn revoke(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    Tokens::new(&context).revoke(&id).await?;
    Ok(Done::Revoked.at(TOKENS))
}
