//! Who may call the API.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;

use crate::Updater;
use crate::service::{Error, Result};

pub(super) async fn admin(State(updater): State<Updater>, request: Request, next: Next) -> Result<Response> {
    let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
    let refusal = |detail| Error::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
    match header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) if bool::from(token.trim().as_bytes().ct_eq(updater.token.as_bytes())) => {
            Ok(next.run(request).await)
        }
        Some(_) => Err(refusal(
            "the token is wrong; the server's is its SHINCHAKU_TOKEN, or in the file `token` of its data folder",
        )),
        None => Err(refusal("a token is needed, as `Authorization: Bearer TOKEN`")),
    }
}
