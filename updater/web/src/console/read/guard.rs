//! Who may use `/read`: the admin, and a reader whose token has not been revoked.

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use shinchaku_service::{Caller, Context, Error, Result, Tokens};
use shinchaku_shared::time::Time;

use crate::console::session::{Cookies, Session, is_same};

const CSRF_HEADER: &str = "x-csrf-token";

/// Sends a browser that is not signed in to the form.
pub(super) async fn page(State(context): State<Context>, mut request: Request, next: Next) -> Result<Response> {
    let Some((session, caller)) = signed_in(&context, request.headers()).await? else {
        return Ok(Redirect::to("/login?next=%2Fread").into_response());
    };
    request.extensions_mut().insert(session);
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Takes only a call from the page of this sign-in. After another sign-in, an old page cannot mark for the new reader.
pub(super) async fn call(State(context): State<Context>, mut request: Request, next: Next) -> Result<Response> {
    let sent = request.headers().get(CSRF_HEADER).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
    let known = signed_in(&context, request.headers()).await?.filter(|(session, _)| is_same(&sent, &session.csrf));
    let refusal = || Error::new(StatusCode::UNAUTHORIZED, "unauthorized", "you are signed out; reload the page");
    request.extensions_mut().insert(known.ok_or_else(refusal)?.1);
    Ok(([(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], next.run(request).await).into_response())
}

async fn signed_in(context: &Context, headers: &HeaderMap) -> Result<Option<(Session, Caller)>> {
    let (cookies, now) = (Cookies::of(context), Time::now());
    if let Some(session) = cookies.session(headers, now) {
        return Ok(Some((session, Caller::Admin)));
    }
    let Some((session, id, created)) = cookies.reader_session(headers, now) else { return Ok(None) };
    // After a backup is restored, another token may get the same id.
    let token = Tokens::new(context).by_id(id).await?.filter(|token| token.created == created);
    Ok(token.map(|token| (session, Caller::Holder(token))))
}
