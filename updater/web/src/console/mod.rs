//! The console: pages for people, rendered on the server from `templates/`.
//!
//! Outside `/read`, whatever a publisher wrote is shown as plain text, and no template marks a value as safe.

mod assets;
mod fields;
mod frame;
mod gate;
mod language;
mod read;
mod screens;
mod session;
mod show;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use shinchaku_service::Context;

pub(crate) fn routes(context: &Context) -> Router<Context> {
    screens::routes()
        .route_layer(from_fn_with_state(context.clone(), gate::signed_in))
        .merge(screens::sign_in::routes())
        .merge(assets::routes())
        .merge(screens::web_push::service_worker())
        .merge(read::pages(context))
        .route_layer(from_fn(gate::dress))
        .merge(read::calls(context))
        .route_layer(from_fn(gate::in_language))
}
