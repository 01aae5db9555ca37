//! The answers for a path or a method that has no route.

use axum::http::{Method, StatusCode};
use shinchaku_service::Error;

pub(crate) async fn no_route() -> Error {
    Error::not_found("there is no such route; /api/v1/openapi.json lists them")
}

pub(crate) async fn wrong_method(method: Method) -> Error {
    Error::new(StatusCode::METHOD_NOT_ALLOWED, "invalid", format!("this route does not take {method}"))
}
