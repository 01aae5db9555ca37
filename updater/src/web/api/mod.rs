//! The JSON API, under `/api/v1`.

mod entries;
mod events;
mod feeds;
mod leases;
mod notifications;
mod operations;
mod polls;
mod sources;
mod tokens;

use axum::Router;
use axum::middleware::from_fn_with_state;

use super::{auth, openapi};
use crate::Updater;

pub(super) fn routes(updater: &Updater) -> Router<Updater> {
    let routes = sources::routes().merge(polls::routes()).merge(entries::routes()).merge(operations::routes());
    let routes = routes.merge(tokens::routes()).merge(leases::routes()).merge(openapi::routes());
    let routes = routes.merge(notifications::routes()).merge(events::routes()).merge(feeds::routes());
    routes.route_layer(from_fn_with_state(updater.clone(), auth::authorize))
}
