//! Errors as problem documents (RFC 9457).

use axum::Json;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};

use crate::service::Error;

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut document = serde_json::json!(self.0);
        document["type"] = "about:blank".into();
        let mut response = (status, [(CONTENT_TYPE, "application/problem+json")], Json(document)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub(super) async fn no_route() -> Error {
    Error::not_found("there is no such route; /api/v1/openapi.json lists them")
}

pub(super) async fn wrong_method(method: Method) -> Error {
    Error::new(StatusCode::METHOD_NOT_ALLOWED, "invalid", format!("this route does not take {method}"))
}
