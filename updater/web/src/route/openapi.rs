//! Making the router and its OpenAPI description from the same declarations.

use axum::Router;
use shinchaku_service::Context;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{ComponentsBuilder, InfoBuilder, OpenApi, OpenApiBuilder};

use super::declaration::{API_KEY, Route, TOKEN};

/// `topics` are the routes by the tag under which the description lists them.
pub(crate) fn assemble(context: &Context, topics: Vec<(&str, Vec<Route>)>) -> (Router<Context>, OpenApi) {
    let (mut router, mut description) = (Router::new(), without_routes());
    for (topic, routes) in topics {
        for route in routes {
            router = route.add_to(router, context, &mut description, topic);
        }
    }
    (router, description)
}

fn without_routes() -> OpenApi {
    let about = "What is new on any site, once. Readers must accept fields and words that they do not know.";
    let info = InfoBuilder::new().title("Shinchaku").version(shinchaku_shared::VERSION).description(Some(about));
    let token = "The admin token, or one with a scope that the operation names.";
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(token)).build();
    let key = ApiKeyValue::with_description("api_key", "A token, in the query or the form. A wrong one gets 404.");
    let schemes = ComponentsBuilder::new()
        .security_scheme(TOKEN, SecurityScheme::Http(bearer))
        .security_scheme(API_KEY, SecurityScheme::ApiKey(ApiKey::Query(key)));
    OpenApiBuilder::new().info(info).components(Some(schemes.build())).build()
}
