//! Reading requests, with errors that name the cause.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use bytes::{Bytes, BytesMut};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

use crate::Updater;
use crate::service::{Error, Result};

/// In a request's extensions, lifts the limit on its body. Only a caller in the same process can put it there.
#[derive(Clone, Copy, Debug)]
pub struct Unlimited;

/// A body within the limit on requests.
pub(super) struct RawBody(pub Bytes);

/// A JSON body, whatever its Content-Type. An empty body is an empty object.
pub(super) struct JsonBody<T>(pub T);

pub(super) struct Query<T>(pub T);

/// The one parameter of a route's path.
pub(super) struct Id(pub String);

pub(super) async fn body(request: Request, limit: usize) -> Result<Bytes> {
    let limit = if request.extensions().get::<Unlimited>().is_some() { usize::MAX } else { limit };
    let (mut chunks, mut body) = (request.into_body().into_data_stream(), BytesMut::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| Error::invalid(format!("the request's body was cut off: {error}")))?;
        if body.len() + chunk.len() > limit {
            let detail =
                format!("the request's body is larger than the limit of {limit} bytes (SHINCHAKU_MAX_REQUEST)");
            return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.freeze())
}

impl FromRequest<Updater> for RawBody {
    type Rejection = Error;
    async fn from_request(request: Request, updater: &Updater) -> Result<Self> {
        body(request, updater.settings().max_request).await.map(RawBody)
    }
}

impl<T: DeserializeOwned> FromRequest<Updater> for JsonBody<T> {
    type Rejection = Error;
    async fn from_request(request: Request, updater: &Updater) -> Result<Self> {
        let RawBody(bytes) = RawBody::from_request(request, updater).await?;
        let json = axum::Json::<T>::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes });
        json.map(|json| JsonBody(json.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Updater> for Query<T> {
    type Rejection = Error;
    async fn from_request_parts(parts: &mut Parts, _: &Updater) -> Result<Self> {
        let query = axum::extract::Query::<T>::try_from_uri(&parts.uri);
        query.map(|query| Query(query.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}

impl FromRequestParts<Updater> for Id {
    type Rejection = Error;
    async fn from_request_parts(parts: &mut Parts, updater: &Updater) -> Result<Self> {
        let path = axum::extract::Path::<String>::from_request_parts(parts, updater).await;
        path.map(|path| Id(path.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}
