//! Tokens for programs.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{NewToken, Page, Token};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::{Moment, Text};
use crate::web::extract::Id;

const TOKENS: &str = "/operations/tokens";

#[derive(Template)]
#[template(path = "tokens.html")]
struct Tokens<'a> {
    frame: &'a Frame,
    tokens: Page<Token>,
    /// Of the one that was just made.
    secret: Option<String>,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route(TOKENS, get(list).post(make)).route("/operations/tokens/{id}/revoke", post(revoke))
}

async fn list(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    let tokens = updater.tokens(&frame.paging()).await?;
    frame.render(&Tokens { frame: &frame, tokens, secret: None })
}

async fn make(State(updater): State<Updater>, mut frame: Frame) -> Result<Response> {
    let scope = frame.form.text("scope").parse().map_err(Error::invalid)?;
    let made =
        updater.add_token(NewToken { scope, name: frame.form.get("name"), source: frame.form.get("source") }).await;
    let secret = frame.attempt(made).and_then(|made| made.token);
    let tokens = updater.tokens(&frame.paging()).await?;
    frame.render(&Tokens { frame: &frame, tokens, secret })
}

async fn revoke(State(updater): State<Updater>, Id(id): Id) -> Result<Response> {
    updater.revoke_token(&id).await?;
    Ok(Done::Revoked.at(TOKENS))
}
