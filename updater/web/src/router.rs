//! All routes together.

use axum::extract::DefaultBodyLimit;
use axum::{Extension, Router};
use shinchaku_service::Context;
use utoipa::openapi::OpenApi;

use crate::api::operations::Description;
use crate::{api, console, fastladder, feeds, greader, health, refusal, route, websub};

/// Every route, for a server or for a command that calls them in its own process.
pub fn router(context: &Context) -> Router {
    let (routes, description) = routes_for_programs(context);
    let description = serde_json::to_vec(&description).expect("a description has only text for keys");
    routes
        .route_layer(Extension(Description(description.into())))
        .merge(greader::routes())
        .merge(console::routes(context))
        .fallback(refusal::no_route)
        .method_not_allowed_fallback(refusal::wrong_method)
        .layer(DefaultBodyLimit::max(context.settings().max_request))
        .with_state(context.clone())
}

/// All but the console's pages and the Google Reader API, and their description.
pub(crate) fn routes_for_programs(context: &Context) -> (Router<Context>, OpenApi) {
    let topics = vec![
        ("sources", api::sources::routes()),
        ("polls", api::polls::routes()),
        ("entries", api::entries::routes()),
        ("entries", api::events::routes()),
        ("entries", api::readers::lookups()),
        ("readers", api::readers::routes()),
        ("readers", api::reading::routes()),
        ("report", api::topics::routes()),
        ("report", api::report::routes()),
        ("notifications", api::notifications::routes()),
        ("feeds", api::feeds::routes()),
        ("feeds", feeds::routes()),
        ("crawlers", api::leases::routes()),
        ("fastladder", fastladder::routes()),
        ("websub", websub::routes()),
        ("operations", api::operations::routes()),
        ("operations", api::tokens::routes()),
        ("operations", health::routes()),
    ];
    route::assemble(context, topics)
}
