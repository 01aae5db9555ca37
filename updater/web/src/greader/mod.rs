//! The Google Reader API, as today's apps speak it. It has no specification, so it is not in the OpenAPI description.

mod call;
mod items;
mod login;
mod names;
mod streams;
mod subscriptions;

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{any, get, post};
use shinchaku_service::Context;

/// The answer to every write.
const OK: &str = "OK";

/// Apps differ in the method that they use for a route. No cookie is taken, so a GET that writes is safe.
pub(crate) fn routes() -> Router<Context> {
    let api = Router::new()
        .route("/token", any(login::token))
        .route("/user-info", any(login::user_info))
        .route("/subscription/list", any(subscriptions::list))
        .route("/subscription/quickadd", any(subscriptions::quick_add))
        .route("/subscription/edit", any(subscriptions::edit))
        .route("/subscription/import", post(subscriptions::import))
        .route("/subscription/export", get(subscriptions::export))
        .route("/tag/list", any(subscriptions::tags))
        .route("/rename-tag", any(subscriptions::rename_tag))
        .route("/disable-tag", any(subscriptions::disable_tag))
        .route("/unread-count", any(subscriptions::unread_count))
        .route("/stream/items/ids", any(streams::ids))
        .route("/stream/items/contents", any(streams::items))
        .route("/stream/contents", any(streams::contents))
        .route("/stream/contents/", any(streams::contents))
        .route("/stream/contents/{*stream}", any(streams::contents))
        .route("/edit-tag", any(streams::edit_tag))
        .route("/mark-all-as-read", any(streams::mark_all_as_read));
    Router::new()
        .route("/accounts/ClientLogin", any(login::client_login))
        .route("/reader/atom/{*stream}", get(streams::atom))
        .nest("/reader/api/0", api)
        .route_layer(map_response(confine))
}

/// The answers hold publishers' HTML, which a browser must not take for a page of ours.
async fn confine(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
