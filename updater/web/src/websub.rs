//! The callback of WebSub subscriptions. Its unguessable key stands in for a token.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use shinchaku_service::{Context, Intent, Result, WebSub};
use shinchaku_shared::response::headers::text;

use crate::extract::{self, Id, Query};
use crate::route::{Route, plain, public};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        public("GET /websub/{key}", "verify_intent", "Echo a hub's challenge, or take its denial", verify)
            .query::<Intent>()
            .gives_text(["text/plain"]),
        public("POST /websub/{key}", "distribute", "Take a document from a hub", take)
            .header("X-Hub-Signature", "`sha1`, `sha256`, `sha384` or `sha512`, `=`, and the body's HMAC in hex.")
            .takes_as("*/*", plain::<String>())
            .response("202", "It is received, and stored if its signature is right.", []),
    ]
}

async fn verify(
    State(context): State<Context>,
    Id(key): Id,
    Query(intent): Query<Intent>,
) -> Result<impl IntoResponse> {
    // The challenge is the caller's own text, and no browser may take it for a page.
    let headers = [(X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    Ok((headers, WebSub::new(&context).verify_intent(&key, intent).await?))
}

async fn take(State(context): State<Context>, Id(key): Id, request: Request) -> Result<StatusCode> {
    let (signature, content_type) = (text(request.headers(), "x-hub-signature"), text(request.headers(), CONTENT_TYPE));
    let body = extract::body(request, context.settings().max_request);
    WebSub::new(&context).take_content(&key, signature, content_type, body).await?;
    Ok(StatusCode::ACCEPTED)
}
