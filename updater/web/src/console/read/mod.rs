//! `/read`: the reader. It is one page, whose script calls the handlers of the reader's API with the browser's session.
//!
//! It is the only screen that a reader's session opens, and the only one that shows publishers' HTML. That HTML was
//! sanitized when it was stored, and [`POLICY`] lets none of it run or style anything even if it was not.

mod assets;
mod guard;

use askama::Template;
use axum::extract::State;
use axum::http::header::{CONTENT_SECURITY_POLICY, SET_COOKIE};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, patch, post};
use axum::{Extension, Router};
use shinchaku_service::{Caller, Context, ReaderIdentity, Readers, Result};

use super::frame::Frame;
use super::session::Cookies;
use crate::api::reading::{self, CurrentReader};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' http: https:; \
                      media-src http: https:; connect-src 'self'; manifest-src 'self'; form-action 'self'; \
                      base-uri 'none'; frame-ancestors 'none'";

#[derive(Template)]
#[template(path = "read.html")]
struct Read<'a> {
    frame: &'a Frame,
    assets: &'a str,
    reader: ReaderIdentity,
    is_admin: bool,
    /// The other readers that the admin may read as.
    others: Vec<String>,
}

/// The page and its files.
pub(super) fn pages(context: &Context) -> Router<Context> {
    let signed_in = from_fn_with_state(context.clone(), guard::page);
    Router::new().route("/read", get(page)).route_layer(signed_in).merge(assets::routes())
}

/// What the page's script calls. Errors stay JSON.
pub(super) fn calls(context: &Context) -> Router<Context> {
    Router::new()
        .route("/read/subscriptions", get(reading::subscriptions).post(reading::subscribe))
        .route("/read/subscriptions/{id}", patch(reading::change))
        .route("/read/import", post(reading::import))
        .route("/read/entries", get(reading::entries))
        .route("/read/marks", post(reading::mark))
        .route("/read/read-all", post(reading::read_all))
        .route("/read/logout", post(sign_out))
        .route_layer(from_fn_with_state(context.clone(), guard::call))
}

async fn page(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    CurrentReader(reader): CurrentReader,
    frame: Frame,
) -> Result<Response> {
    let is_admin = matches!(caller, Caller::Admin);
    let all = if is_admin { Readers::new(&context).list().await? } else { Vec::new() };
    let others = all.into_iter().map(|other| other.name).filter(|name| *name != reader.name).collect();
    let page = frame.render(&Read { frame: &frame, assets: &assets::FOLDER, reader, is_admin, others })?;
    Ok(([(CONTENT_SECURITY_POLICY, POLICY)], page).into_response())
}

async fn sign_out(State(context): State<Context>) -> Response {
    ([(SET_COOKIE, Cookies::of(&context).end())], ()).into_response()
}
