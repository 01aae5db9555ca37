//! The screens, each with its routes and its forms.

mod add;
mod coverage;
mod deliveries;
mod entries;
mod feed;
mod operations;
mod repair;
mod settings;
pub(super) mod sign_in;
mod source;
mod sources;
mod today;
mod tokens;

use axum::Router;
use axum::routing::post;

use crate::Updater;

/// All that needs a session.
pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .merge(today::routes())
        .merge(coverage::routes())
        .merge(sources::routes())
        .merge(source::routes())
        .merge(feed::routes())
        .merge(settings::routes())
        .merge(add::routes())
        .merge(repair::routes())
        .merge(entries::routes())
        .merge(operations::routes())
        .merge(deliveries::routes())
        .merge(tokens::routes())
        .route("/logout", post(sign_in::sign_out))
}
