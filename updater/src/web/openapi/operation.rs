//! The words in which routes are described.

use axum::http::Method;
use shinchaku_records::{Page, Refusal};
use utoipa::openapi::path::{OperationBuilder, Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::security::SecurityRequirement;
use utoipa::openapi::{ArrayBuilder, Content, HttpMethod, OpenApi, Ref, RefOr, Required, ResponseBuilder, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use crate::web::auth;

pub(super) const JSON: &str = "application/json";
/// The names of the security schemes.
pub(super) const TOKEN: &str = "token";
pub(super) const API_KEY: &str = "api_key";

/// A schema, with the named ones that it refers to.
#[derive(Clone)]
pub(super) struct Shape {
    schema: RefOr<Schema>,
    named: Vec<(String, RefOr<Schema>)>,
}

pub(super) fn record<T: ToSchema>() -> Shape {
    let mut named = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut named);
    Shape { schema: Ref::from_schema_name(T::name()).into(), named }
}

/// A type that needs no name, such as `String`.
pub(super) fn plain<T: PartialSchema>() -> Shape {
    Shape { schema: T::schema(), named: Vec::new() }
}

pub(super) fn list<T: ToSchema>() -> Shape {
    let Shape { schema, named } = record::<T>();
    Shape { schema: ArrayBuilder::new().items(schema).into(), named }
}

pub(super) fn page<T: ToSchema>() -> Shape {
    let (items, mut schema) = (list::<T>(), Page::<String>::schema());
    if let RefOr::T(Schema::Object(page)) = &mut schema {
        page.properties.insert("items".into(), items.schema);
    }
    Shape { schema, named: items.named }
}

/// One method on one path.
pub(super) struct Operation {
    method: Method,
    path: String,
    described: OperationBuilder,
    bodies: Vec<(&'static str, Shape)>,
    named: Vec<(String, RefOr<Schema>)>,
}

/// `route` is a method and a path, such as `GET /healthz`. `name` is the operation's id, for generated clients.
pub(super) fn route(route: &str, name: &str, summary: &str) -> Operation {
    let (method, path) = route.split_once(' ').unwrap_or_default();
    let mut described = OperationBuilder::new().operation_id(Some(name)).summary(Some(summary));
    for name in path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let meaning = (name == "id" && path.contains("/sources/")).then_some("The source's id, URL or name.");
        let parameter = parameter(name, ParameterIn::Path).required(Required::True).description(meaning);
        described = described.parameter(parameter);
    }
    let (method, path) = (method.parse().unwrap_or_default(), path.to_owned());
    let operation = Operation { method, path, described, bodies: Vec::new(), named: Vec::new() };
    let problem = [("application/problem+json", record::<Refusal>())];
    operation.response("default", "The request is refused, and `detail` says why.", problem)
}

/// A route under `/api/v1`, with the tokens that may call it.
pub(super) fn api(route: &str, name: &str, summary: &str) -> Operation {
    let operation = self::route(&route.replacen(' ', " /api/v1", 1), name, summary);
    let scopes = auth::scopes(&operation.method, &operation.path).iter().map(|scope| scope.as_str());
    operation.secured(TOKEN, ["admin"].into_iter().chain(scopes))
}

fn parameter(name: &str, place: ParameterIn) -> ParameterBuilder {
    ParameterBuilder::new().name(name).parameter_in(place).schema(Some(String::schema()))
}

impl Operation {
    /// Any one of `scopes` will do.
    pub(super) fn secured<'a>(self, scheme: &str, scopes: impl IntoIterator<Item = &'a str>) -> Operation {
        let alternatives = scopes.into_iter().map(|scope| SecurityRequirement::new(scheme, [scope]));
        Operation { described: self.described.securities(Some(alternatives)), ..self }
    }

    pub(super) fn query<T: IntoParams>(self) -> Operation {
        T::into_params(|| Some(ParameterIn::Query)).into_iter().fold(self, Operation::with)
    }

    /// An optional text, in the query or a header.
    pub(super) fn text(self, place: ParameterIn, name: &str, meaning: &str) -> Operation {
        self.with(parameter(name, place).required(Required::False).description(Some(meaning)).build())
    }

    fn with(self, parameter: Parameter) -> Operation {
        Operation { described: self.described.parameter(parameter), ..self }
    }

    pub(super) fn takes<T: ToSchema>(self) -> Operation {
        self.takes_as(JSON, record::<T>())
    }

    pub(super) fn takes_as(mut self, media_type: &'static str, shape: Shape) -> Operation {
        self.bodies.push((media_type, shape));
        self
    }

    /// JSON, with status 200.
    pub(super) fn gives(self, shape: Shape) -> Operation {
        self.response("200", "Done.", [(JSON, shape)])
    }

    /// Text of these types, with status 200.
    pub(super) fn gives_text<const N: usize>(self, media_types: [&'static str; N]) -> Operation {
        self.response("200", "Done.", media_types.map(|media_type| (media_type, plain::<String>())))
    }

    pub(super) fn response<const N: usize>(
        mut self,
        status: &str,
        meaning: &str,
        contents: [(&'static str, Shape); N],
    ) -> Operation {
        let mut response = ResponseBuilder::new().description(meaning);
        for (media_type, shape) in contents {
            response = response.content(media_type, Content::new(Some(shape.schema)));
            self.named.extend(shape.named);
        }
        Operation { described: self.described.response(status, response), ..self }
    }

    pub(super) fn add_to(mut self, description: &mut OpenApi, tag: &str) {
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
    }
}
