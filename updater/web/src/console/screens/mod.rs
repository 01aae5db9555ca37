//! The screens, each with its routes and its forms.

mod add;
mod coverage;
mod deliveries;
mod entries;
mod feed;
mod import;
mod operations;
mod readers;
mod repair;
mod report;
mod settings;
pub(super) mod sign_in;
mod skipped;
mod source;
mod sources;
mod today;
mod tokens;
mod topics;
pub(super) mod web_push;

use axum::Router;
use axum::routing::post;
use shinchaku_service::Context;

/// All that needs a session.
pub(super) fn routes() -> Router<Context> {
    Router::new()
        .merge(today::routes())
        .merge(coverage::routes())
        .merge(sources::routes())
        .merge(source::routes())
        .merge(skipped::routes())
        .merge(feed::routes())
        .merge(settings::routes())
        .merge(add::routes())
        .merge(repair::routes())
        .merge(entries::routes())
        .merge(import::routes())
        .merge(topics::routes())
        .merge(report::routes())
        .merge(operations::routes())
        .merge(deliveries::routes())
        .merge(tokens::routes())
        .merge(readers::routes())
        .merge(web_push::routes())
        .route("/logout", post(sign_in::sign_out))
}
