//! Signing in and out.

use askama::Template;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use shinchaku_records::Scope;
use shinchaku_service::{Caller, Context, Error, Result, Tokens};
use shinchaku_shared::time::Time;

use crate::console::fields::Fields;
use crate::console::frame::Frame;
use crate::console::session::{Cookies, is_same};
use crate::console::show::Text;
use crate::extract;

/// Anyone may send this form, so it is kept small.
const LARGEST_FORM: usize = 64 << 10;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    frame: &'a Frame,
    next: &'a str,
}

pub(in crate::console) fn routes() -> Router<Context> {
    Router::new().route("/login", get(by_link).post(by_form))
}

async fn by_link(State(context): State<Context>, frame: Frame) -> Result<Response> {
    sign_in(&context, &frame.query.clone(), frame).await
}

async fn by_form(State(context): State<Context>, frame: Frame, request: Request) -> Result<Response> {
    sign_in(&context, &Fields::parse(&extract::body(request, LARGEST_FORM).await?), frame).await
}

async fn sign_in(context: &Context, fields: &Fields, mut frame: Frame) -> Result<Response> {
    let next = Some(fields.text("next")).filter(|next| is_ours(next)).unwrap_or("/");
    if let Some(token) = fields.get("token") {
        if is_same(&token, &context.token) {
            return Ok(([(SET_COOKIE, Cookies::of(context).begin(Time::now())?)], Redirect::to(next)).into_response());
        }
        if let Some(Caller::Holder(token)) = Tokens::new(context).caller(&token).await?
            && token.scope == Scope::Reader
        {
            let cookie = Cookies::of(context).begin_reading(&token, Time::now())?;
            return Ok(([(SET_COOKIE, cookie)], Redirect::to("/read")).into_response());
        }
        frame.refusal =
            Some(Error::new(StatusCode::UNAUTHORIZED, "unauthorized", "That is not the admin token, nor a reader's."));
    }
    frame.render(&SignIn { frame: &frame, next })
}

pub(super) async fn sign_out(State(context): State<Context>) -> Response {
    ([(SET_COOKIE, Cookies::of(&context).end())], Redirect::to("/login")).into_response()
}

/// Whether a browser takes this for a path on our own site.
fn is_ours(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}
