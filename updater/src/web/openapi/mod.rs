//! The OpenAPI description of every route but the console's pages.

mod bodies;
mod operation;
mod routes;
#[cfg(test)]
mod tests;

use axum::routing::get;
use axum::{Json, Router};
use utoipa::openapi::security::{ApiKey, ApiKeyValue, HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ComponentsBuilder, InfoBuilder, OpenApi, OpenApiBuilder};

use crate::Updater;

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/openapi.json", get(async || Json(description())))
}

fn description() -> OpenApi {
    let about = "What is new on any site, once. Readers must accept fields and words that they do not know.";
    let info = InfoBuilder::new().title("Shinchaku").version(shinchaku_shared::VERSION).description(Some(about));
    let token = "The admin token, or one with a scope that the operation names.";
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(token)).build();
    let key = ApiKeyValue::with_description("api_key", "A token, in the query or the form. A wrong one gets 404.");
    let schemes = ComponentsBuilder::new()
        .security_scheme(operation::TOKEN, SecurityScheme::Http(bearer))
        .security_scheme(operation::API_KEY, SecurityScheme::ApiKey(ApiKey::Query(key)));
    let mut description = OpenApiBuilder::new().info(info).components(Some(schemes.build())).build();
    for (topic, operations) in routes::topics() {
        operations.into_iter().for_each(|operation| operation.add_to(&mut description, topic));
    }
    description
}
