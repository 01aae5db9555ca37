//! What stands between a browser and every screen.

use askama::Template;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use shinchaku_records::Refusal;
use shinchaku_service::{Context, Error, Result};
use shinchaku_shared::time::Time;

use super::fields::Fields;
use super::frame::Frame;
use super::language::{self, LANGUAGE};
use super::session::{Cookies, is_same};
use super::show::Text;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Template)]
#[template(path = "refused.html")]
struct Refused<'a> {
    frame: &'a Frame,
}

/// Lets through only a browser that is signed in, and of its POSTs only those from its own forms.
pub(super) async fn signed_in(State(context): State<Context>, mut request: Request, next: Next) -> Result<Response> {
    let is_read = request.method().is_safe();
    let Some(session) = Cookies::of(&context).session(request.headers(), Time::now()) else {
        let mut query = Fields::default();
        let wanted = request.uri().path_and_query().filter(|wanted| is_read && *wanted != "/");
        query.set("next", wanted.map_or("", |wanted| wanted.as_str()));
        return Ok(Redirect::to(format!("/login?{}", query.encode()).trim_end_matches('?')).into_response());
    };
    if !is_read {
        let (mut parts, form) = Fields::take(request, &context).await?;
        if !is_same(form.text("csrf"), &session.csrf) {
            return Err(forged());
        }
        parts.extensions.insert(form);
        request = Request::from_parts(parts, Body::empty());
    }
    request.extensions_mut().insert(session.clone());
    let mut response = next.run(request).await;
    response.extensions_mut().insert(session);
    Ok(response)
}

/// Answers in the language that the browser asks for.
pub(super) async fn in_language(request: Request, next: Next) -> Response {
    LANGUAGE.scope(language::asked_for(request.headers()), next.run(request)).await
}

/// Refuses forms from other sites, turns an error into a page, and adds the headers that confine a page.
pub(super) async fn dress(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let is_foreign = parts.headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none");
    let mut response = if is_foreign && !parts.method.is_safe() {
        forged().into_response()
    } else {
        next.run(Request::from_parts(parts.clone(), body)).await
    };
    if response.headers().get(CONTENT_TYPE).is_some_and(|media_type| media_type == "application/problem+json") {
        parts.extensions.extend(std::mem::take(response.extensions_mut()));
        response = as_page(Frame::of(&parts), response.into_body()).await.into_response();
    }
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn as_page(mut frame: Frame, problem: Body) -> Result<Response> {
    let problem = to_bytes(problem, usize::MAX).await.map_err(Error::internal)?;
    frame.refusal = Some(Error(serde_json::from_slice::<Box<Refusal>>(&problem).map_err(Error::internal)?));
    frame.render(&Refused { frame: &frame })
}

fn forged() -> Error {
    let detail = "the form came from another site or an earlier sign-in, so nothing was done; reload it and try again";
    Error::new(StatusCode::FORBIDDEN, "forbidden", detail)
}
