//! Signing in and out.

use askama::Template;
use axum::Router;
use axum::extract::Request;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use shinchaku_shared::time::Time;

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::console::fields::Fields;
use crate::web::console::frame::Frame;
use crate::web::console::session::{Cookies, is_same};
use crate::web::console::show::Text;
use crate::web::extract;

/// Anyone may send this form, so it is kept small.
const LARGEST_FORM: usize = 64 << 10;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    frame: &'a Frame,
    next: &'a str,
}

pub(in crate::web::console) fn routes() -> Router<Updater> {
    Router::new().route("/login", get(by_link).post(by_form))
}

async fn by_link(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    sign_in(&updater, &frame.query.clone(), frame)
}

async fn by_form(State(updater): State<Updater>, frame: Frame, request: Request) -> Result<Response> {
    sign_in(&updater, &Fields::parse(&extract::body(request, LARGEST_FORM).await?), frame)
}

fn sign_in(updater: &Updater, fields: &Fields, mut frame: Frame) -> Result<Response> {
    let next = Some(fields.text("next")).filter(|next| is_ours(next)).unwrap_or("/");
    if let Some(token) = fields.get("token") {
        if is_same(&token, &updater.token) {
            return Ok(([(SET_COOKIE, Cookies::of(updater).begin(Time::now())?)], Redirect::to(next)).into_response());
        }
        frame.refusal = Some(Error::new(StatusCode::UNAUTHORIZED, "unauthorized", "That is not the admin token."));
    }
    frame.render(&SignIn { frame: &frame, next })
}

pub(super) async fn sign_out(State(updater): State<Updater>) -> Response {
    ([(SET_COOKIE, Cookies::of(&updater).end())], Redirect::to("/login")).into_response()
}

/// Whether a browser takes this for a path on our own site.
fn is_ours(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}
