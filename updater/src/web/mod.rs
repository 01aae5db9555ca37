//! The routes. They call only `service`.

mod api;
mod auth;
mod console;
mod extract;
mod fastladder;
mod feeds;
mod health;
mod listen;
mod openapi;
mod refusal;
mod websub;

use axum::Router;
use axum::extract::DefaultBodyLimit;
pub use extract::Unlimited;
pub use listen::Listening;

use crate::Updater;

impl Updater {
    /// Every route, for a server or for a command that calls them in its own process.
    pub fn router(&self) -> Router {
        self.routes_for_programs()
            .merge(console::routes(self))
            .fallback(refusal::no_route)
            .method_not_allowed_fallback(refusal::wrong_method)
            .layer(DefaultBodyLimit::max(self.settings().max_request))
            .with_state(self.clone())
    }

    /// The routes that the OpenAPI description covers.
    fn routes_for_programs(&self) -> Router<Updater> {
        Router::new()
            .nest("/api/v1", api::routes(self))
            .merge(fastladder::routes())
            .merge(websub::routes())
            .merge(feeds::routes())
            .merge(health::routes())
    }
}
