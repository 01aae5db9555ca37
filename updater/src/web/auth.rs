//! Who may call the API.

use axum::RequestExt;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use shinchaku_records::{Scope, Token};

use super::extract::Id;
use crate::Updater;
use crate::service::{Caller, Error, Result};

/// The scopes that may call a route beside the admin. A route that is not named here is the admin's alone.
pub(super) fn scopes(method: &Method, route: &str) -> &'static [Scope] {
    let method = if method == Method::HEAD { "GET" } else { method.as_str() };
    match (method, route.strip_prefix("/api/v1").unwrap_or(route)) {
        ("GET", "/openapi.json") => &[Scope::Read, Scope::Push, Scope::Crawl],
        ("GET", "/sources" | "/sources/{id}" | "/sources/{id}/polls" | "/sources/{id}/robots")
        | ("GET", "/entries" | "/events" | "/polls" | "/polls/{id}" | "/status" | "/why")
        | ("POST", "/polls/wait") => &[Scope::Read],
        ("POST", "/sources/{id}/entries") => &[Scope::Push],
        ("POST", "/leases" | "/leases/{lease}") => &[Scope::Crawl],
        _ => &[],
    }
}

/// Lets a request pass only with a token that may call its route.
pub(super) async fn authorize(State(updater): State<Updater>, mut request: Request, next: Next) -> Result<Response> {
    let refusal = |detail| Error::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    let secret =
        bearer(request.headers()).ok_or_else(|| refusal("a token is needed, as `Authorization: Bearer TOKEN`"))?;
    let wrong = "the token is wrong or revoked; the admin's is the server's SHINCHAKU_TOKEN, \
                 or in the file `token` of its data folder";
    if let Caller::Holder(token) = updater.caller(secret).await?.ok_or_else(|| refusal(wrong))? {
        check_rights(&updater, &token, &mut request).await?;
    }
    Ok(next.run(request).await)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

async fn check_rights(updater: &Updater, token: &Token, request: &mut Request) -> Result<()> {
    let refusal = |detail: String| Err(Error::new(StatusCode::FORBIDDEN, "forbidden", detail));
    let route = request.extensions().get::<MatchedPath>().map(|path| path.as_str().to_owned()).unwrap_or_default();
    let allowed = scopes(request.method(), &route);
    if !allowed.contains(&token.scope) {
        let other = allowed.first().map(|scope| format!("a {scope} token or ")).unwrap_or_default();
        return refusal(format!("a {} token may not do this; it takes {other}the admin token", token.scope));
    }
    if let Some(source) = token.source.filter(|_| route.contains("{id}")) {
        let Id(named) = request.extract_parts_with_state(updater).await?;
        if !updater.is_source_of(token, &named).await? {
            return refusal(format!("this token may push to source {source} only"));
        }
    }
    Ok(())
}
