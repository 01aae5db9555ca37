//! Fastladder's crawler API, under `/rpc`.

use axum::extract::{FromRequest, Multipart, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use shinchaku_records::Scope;
use shinchaku_shared::response::headers;

use super::extract::{JsonBody, RawBody};
use super::refusal::no_route;
use crate::Updater;
use crate::service::{Caller, Error, Result};

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/rpc/update_feed", post(update_feed))
        .route("/rpc/update_feeds", post(update_feeds))
        .route("/rpc/check_digest", get(check_digest).post(check_digest))
        .route("/rpc/export", get(export).post(export))
}

/// The parameters of a call whose `api_key` may crawl, from its query and its body. The key is not among them.
struct Call(Map<String, Value>);

impl FromRequest<Updater> for Call {
    type Rejection = Error;
    async fn from_request(request: Request, updater: &Updater) -> Result<Self> {
        let mut parameters = form(request.uri().query().unwrap_or_default().as_bytes());
        let read = body(request, updater).await.map(|body| parameters.extend(body));
        let Some(Value::String(key)) = parameters.remove("api_key") else {
            // The key may be in a body that was refused.
            return Err(read.err().unwrap_or(no_route().await));
        };
        match updater.caller(&key).await? {
            Some(Caller::Admin) => {}
            Some(Caller::Holder(token)) if token.scope == Scope::Crawl => {}
            _ => return Err(no_route().await),
        }
        read.map(|()| Call(parameters))
    }
}

fn form(bytes: &[u8]) -> Map<String, Value> {
    url::form_urlencoded::parse(bytes).map(|(name, value)| (name.into_owned(), value.into())).collect()
}

/// A body in any of the three forms that Rails reads.
async fn body(request: Request, updater: &Updater) -> Result<Map<String, Value>> {
    let media_type = headers::text(request.headers(), CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    if media_type.starts_with("application/json") {
        return Ok(JsonBody::from_request(request, updater).await?.0);
    }
    if !media_type.starts_with("multipart/form-data") {
        return Ok(form(&RawBody::from_request(request, updater).await?.0));
    }
    let unreadable = |cause: String| Error::invalid(format!("the form cannot be read: {cause}"));
    let mut parts = Multipart::from_request(request, updater).await.map_err(|error| unreadable(error.body_text()))?;
    let mut parameters = Map::new();
    while let Some(part) = parts.next_field().await.map_err(|error| unreadable(error.body_text()))? {
        let name = part.name().unwrap_or_default().to_owned();
        parameters.insert(name, part.text().await.map_err(|error| unreadable(error.body_text()))?.into());
    }
    Ok(parameters)
}

impl Call {
    /// Takes out a parameter that holds JSON.
    fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let read = match self.0.remove(name) {
            Some(Value::String(text)) => serde_json::from_str(&text),
            Some(value) => serde_json::from_value(value),
            None => return Err(Error::invalid(format!("{name}: it is missing"))),
        };
        read.map_err(|error| Error::invalid(format!("{name}: {error}")))
    }
}

async fn update_feed(State(updater): State<Updater>, mut call: Call) -> Result<Json<Value>> {
    if call.0.contains_key("json") {
        let fields: Map<String, Value> = call.json("json")?;
        call.0.extend(fields);
    }
    store(&updater, vec![call.0.into()]).await
}

async fn update_feeds(State(updater): State<Updater>, mut call: Call) -> Result<Json<Value>> {
    store(&updater, call.json("feeds")?).await
}

async fn store(updater: &Updater, items: Vec<Value>) -> Result<Json<Value>> {
    updater.update_feeds(items).await.map(|()| Json(json!({"result": true})))
}

async fn check_digest(State(updater): State<Updater>, mut call: Call) -> Result<Json<Vec<String>>> {
    updater.unknown_digests(call.json("digests")?).await.map(Json)
}

async fn export(State(updater): State<Updater>, call: Call) -> Result<Response> {
    match call.0.get("format").and_then(Value::as_str) {
        Some("opml") => {
            Ok(([(CONTENT_TYPE, "application/xml; charset=utf-8")], updater.fastladder_opml().await?).into_response())
        }
        Some("json") => Ok(Json(updater.fastladder_feeds().await?).into_response()),
        _ => Err(Error::not_found("format: it must be opml or json")),
    }
}
