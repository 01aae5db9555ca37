//! Declaring a route: its method and path, its handler, who may call it, and its description.

use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Extension, Router};
use shinchaku_records::{Refusal, Scope};
use shinchaku_service::Context;
use utoipa::openapi::path::{OperationBuilder, Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::security::SecurityRequirement;
use utoipa::openapi::{Content, HttpMethod, OpenApi, RefOr, Required, ResponseBuilder, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::shape::{Shape, plain, record};
use crate::auth::{self, Scopes};

pub(crate) const JSON: &str = "application/json";
/// The names of the security schemes.
pub(super) const TOKEN: &str = "token";
pub(super) const API_KEY: &str = "api_key";

/// How a caller proves who it is.
#[derive(Clone, Copy)]
enum Credential {
    None,
    /// `Authorization: Bearer`, which is checked before the handler runs.
    Bearer,
    /// Fastladder's `api_key`. It may stand in the body, so the handler's extractor checks it.
    ApiKey,
}

/// One method on one path.
pub(crate) struct Route {
    method: Method,
    path: String,
    handler: MethodRouter<Context>,
    credential: Credential,
    scopes: &'static [Scope],
    described: OperationBuilder,
    bodies: Vec<(&'static str, Shape)>,
    named: Vec<(String, RefOr<Schema>)>,
}

/// A route that needs no token. `route` is a method and a path, such as `GET /healthz`. `name` is the operation's id,
/// for generated clients.
pub(crate) fn public<T: 'static>(route: &str, name: &str, summary: &str, handler: impl Handler<T, Context>) -> Route {
    let (method, path) = route.split_once(' ').expect("a route is a method and a path");
    let method: Method = method.parse().expect("a route starts with a method");
    let filter = MethodFilter::try_from(method.clone()).expect("a route has a standard method");
    declare(method, path, name, summary, on(filter, handler))
}

/// A route under `/api/v1`. It is the admin's alone, unless [`Route::scopes`] opens it to others.
pub(crate) fn api<T: 'static>(route: &str, name: &str, summary: &str, handler: impl Handler<T, Context>) -> Route {
    Route { credential: Credential::Bearer, ..public(&route.replacen(' ', " /api/v1", 1), name, summary, handler) }
}

/// A route of Fastladder's crawler API.
pub(crate) fn rpc<T: 'static>(route: &str, name: &str, summary: &str, handler: impl Handler<T, Context>) -> Route {
    Route { credential: Credential::ApiKey, ..public(route, name, summary, handler) }
}

fn declare(method: Method, path: &str, name: &str, summary: &str, handler: MethodRouter<Context>) -> Route {
    let mut described = OperationBuilder::new().operation_id(Some(name)).summary(Some(summary));
    for name in path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let meaning = (name == "id" && path.contains("/sources/")).then_some("The source's id, URL or name.");
        let parameter = parameter(name, ParameterIn::Path).required(Required::True).description(meaning);
        described = described.parameter(parameter);
    }
    let (path, credential, bodies, named) = (path.to_owned(), Credential::None, Vec::new(), Vec::new());
    let route = Route { method, path, handler, credential, scopes: &[], described, bodies, named };
    let problem = [("application/problem+json", record::<Refusal>())];
    route.response("default", "The request is refused, and `detail` says why.", problem)
}

fn parameter(name: &str, place: ParameterIn) -> ParameterBuilder {
    ParameterBuilder::new().name(name).parameter_in(place).schema(Some(String::schema()))
}

impl Route {
    /// Lets tokens with any of these scopes call it, beside the admin's.
    pub(crate) fn scopes(self, scopes: &'static [Scope]) -> Route {
        Route { scopes, ..self }
    }

    pub(crate) fn query<T: IntoParams>(self) -> Route {
        T::into_params(|| Some(ParameterIn::Query)).into_iter().fold(self, Route::with)
    }

    /// An optional header.
    pub(crate) fn header(self, name: &str, meaning: &str) -> Route {
        self.text(ParameterIn::Header, name, meaning)
    }

    /// An optional text in the query.
    pub(crate) fn query_text(self, name: &str, meaning: &str) -> Route {
        self.text(ParameterIn::Query, name, meaning)
    }

    fn text(self, place: ParameterIn, name: &str, meaning: &str) -> Route {
        self.with(parameter(name, place).required(Required::False).description(Some(meaning)).build())
    }

    fn with(self, parameter: Parameter) -> Route {
        Route { described: self.described.parameter(parameter), ..self }
    }

    pub(crate) fn takes<T: ToSchema>(self) -> Route {
        self.takes_as(JSON, record::<T>())
    }

    pub(crate) fn takes_as(mut self, media_type: &'static str, shape: Shape) -> Route {
        self.bodies.push((media_type, shape));
        self
    }

    /// JSON, with status 200.
    pub(crate) fn gives(self, shape: Shape) -> Route {
        self.response("200", "Done.", [(JSON, shape)])
    }

    /// Text of these types, with status 200.
    pub(crate) fn gives_text<const N: usize>(self, media_types: [&'static str; N]) -> Route {
        self.response("200", "Done.", media_types.map(|media_type| (media_type, plain::<String>())))
    }

    pub(crate) fn response<const N: usize>(
        mut self,
        status: &str,
        meaning: &str,
        contents: [(&'static str, Shape); N],
    ) -> Route {
        let mut response = ResponseBuilder::new().description(meaning);
        for (media_type, shape) in contents {
            response = response.content(media_type, Content::new(Some(shape.schema)));
            self.named.extend(shape.named);
        }
        Route { described: self.described.response(status, response), ..self }
    }

    /// Adds the route to the router, and to the description under `tag`.
    pub(super) fn add_to(
        mut self,
        router: Router<Context>,
        context: &Context,
        description: &mut OpenApi,
        tag: &str,
    ) -> Router<Context> {
        let (handler, scheme) = match self.credential {
            Credential::None => (self.handler, None),
            Credential::Bearer => {
                (self.handler.route_layer(from_fn_with_state(context.clone(), auth::authorize)), Some(TOKEN))
            }
            Credential::ApiKey => (self.handler, Some(API_KEY)),
        };
        let router = router.route(&self.path, handler.route_layer(Extension(Scopes(self.scopes))));
        let scopes = ["admin"].into_iter().chain(self.scopes.iter().map(|scope| scope.as_str()));
        let alternatives = scheme.map(|scheme| scopes.map(move |scope| SecurityRequirement::new(scheme, [scope])));
        self.described = self.described.securities(alternatives);

        let mut body = None;
        for (media_type, shape) in self.bodies {
            let content = Content::new(Some(shape.schema));
            body = Some(body.unwrap_or_else(RequestBodyBuilder::new).content(media_type, content));
            self.named.extend(shape.named);
        }
        let method = match self.method {
            Method::POST => HttpMethod::Post,
            Method::PATCH => HttpMethod::Patch,
            Method::DELETE => HttpMethod::Delete,
            _ => HttpMethod::Get,
        };
        let operation = self.described.tag(tag).request_body(body.map(RequestBodyBuilder::build));
        description.paths.add_path_operation(self.path, vec![method], operation);
        description.components.get_or_insert_default().schemas.extend(self.named);
        router
    }
}
