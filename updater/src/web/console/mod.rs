//! The console: pages for people, rendered on the server from `templates/`.
//!
//! Whatever a publisher wrote is shown as plain text, and no template marks a value as safe.

mod assets;
mod fields;
mod frame;
mod gate;
mod screens;
mod session;
mod show;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};

use crate::Updater;

pub(super) fn routes(updater: &Updater) -> Router<Updater> {
    screens::routes()
        .route_layer(from_fn_with_state(updater.clone(), gate::signed_in))
        .merge(screens::sign_in::routes())
        .merge(assets::routes())
        .route_layer(from_fn(gate::dress))
}
