//! Who may call the API.

use axum::RequestExt;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use shinchaku_records::{Scope, Token};
use shinchaku_service::{Caller, Context, Error, Result, Tokens};

use crate::extract::Id;

/// In a request's extensions: the scopes that may call its route, beside the admin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scopes(pub &'static [Scope]);

/// Lets a request pass only with a token that may call its route, and puts its [`Caller`] in its extensions.
pub(crate) async fn authorize(State(context): State<Context>, mut request: Request, next: Next) -> Result<Response> {
    let refusal = |detail| Error::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    let secret =
        bearer(request.headers()).ok_or_else(|| refusal("a token is needed, as `Authorization: Bearer TOKEN`"))?;
    let wrong = "the token is wrong or revoked; the admin's is the server's SHINCHAKU_TOKEN, \
                 or in the file `token` of its data folder";
    let caller = Tokens::new(&context).caller(secret).await?.ok_or_else(|| refusal(wrong))?;
    if let Caller::Holder(token) = &caller {
        check_rights(&context, token, &mut request).await?;
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

async fn check_rights(context: &Context, token: &Token, request: &mut Request) -> Result<()> {
    let refusal = |detail: String| Err(Error::new(StatusCode::FORBIDDEN, "forbidden", detail));
    let route = request.extensions().get::<MatchedPath>().map(|path| path.as_str().to_owned()).unwrap_or_default();
    let Scopes(allowed) = request.extensions().get().copied().unwrap_or_default();
    if !allowed.contains(&token.scope) {
        let other = allowed.first().map(|scope| format!("a {scope} token or ")).unwrap_or_default();
        return refusal(format!("a {} token may not do this; it takes {other}the admin token", token.scope));
    }
    if let Some(source) = token.source.filter(|_| route.contains("{id}")) {
        let Id(named) = request.extract_parts_with_state(context).await?;
        if !Tokens::new(context).is_source_of(token, &named).await? {
            return refusal(format!("this token may push to source {source} only"));
        }
    }
    Ok(())
}
