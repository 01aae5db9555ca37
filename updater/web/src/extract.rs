//! Reading requests, with errors that name the cause.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use shinchaku_service::{Context, Error, Result};

use crate::request_body::KNOWN_CALLERS;

/// A body within the limit on requests.
pub(crate) struct RawBody(pub Bytes);

/// A JSON body, whatever its Content-Type. An empty body is an empty object.
pub(crate) struct JsonBody<T>(pub T);

pub(crate) struct Query<T>(pub T);

/// The one parameter of a route's path.
pub(crate) struct Id(pub String);

/// Reads a body of at most `limit` bytes. Call it only once the caller is known, or with a limit of a few kilobytes.
pub(crate) async fn body(request: Request, limit: usize) -> Result<Bytes> {
    KNOWN_CALLERS.read(request, limit).await
}

/// Reads JSON, unless its tree would take more memory than a document may. No bytes at all are an empty object.
pub(crate) fn json<T: DeserializeOwned>(bytes: &[u8], context: &Context) -> Result<T> {
    shinchaku_parser::check_json(bytes, context.settings().max_expansion)?;
    let json = axum::Json::<T>::from_bytes(if bytes.is_empty() { b"{}" } else { bytes });
    json.map(|json| json.0).map_err(|rejection| Error::invalid(rejection.body_text()))
}

impl FromRequest<Context> for RawBody {
    type Rejection = Error;
    async fn from_request(request: Request, context: &Context) -> Result<Self> {
        body(request, context.settings().max_request).await.map(RawBody)
    }
}

impl<T: DeserializeOwned> FromRequest<Context> for JsonBody<T> {
    type Rejection = Error;
    async fn from_request(request: Request, context: &Context) -> Result<Self> {
        let RawBody(bytes) = RawBody::from_request(request, context).await?;
        json(&bytes, context).map(JsonBody)
    }
}

impl<T: DeserializeOwned> FromRequestParts<Context> for Query<T> {
    type Rejection = Error;
    async fn from_request_parts(parts: &mut Parts, _: &Context) -> Result<Self> {
        let query = axum::extract::Query::<T>::try_from_uri(&parts.uri);
        query.map(|query| Query(query.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}

impl FromRequestParts<Context> for Id {
    type Rejection = Error;
    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self> {
        let path = axum::extract::Path::<String>::from_request_parts(parts, context).await;
        path.map(|path| Id(path.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}
