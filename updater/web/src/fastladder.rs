//! Fastladder's crawler API, under `/rpc`.

use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use shinchaku_records::{FastladderFeed, Scope};
use shinchaku_service::{Admission, Caller, Context, Error, Fastladder, Result, Tokens};
use shinchaku_shared::body::Body;
use shinchaku_shared::response::headers;

use crate::auth::Scopes;
use crate::bodies::{UpdateFeed, UpdateFeeds, Updated};
use crate::extract;
use crate::refusal::no_route;
use crate::request_body::{Field, KNOWN_CALLERS, STRANGERS, form_fields};
use crate::route::{JSON, Route, list_of, plain, record, rpc};

/// Rails lets a script name the format of the answer at the end of any path.
pub(crate) fn routes() -> Vec<Route> {
    let (as_form, mut routes) = ("application/x-www-form-urlencoded", Vec::new());
    for suffix in ["", ".json"] {
        let route =
            |name: &str| (format!("POST /rpc/{name}{suffix}"), format!("rpc_{name}{}", suffix.replace('.', "_")));
        let (one, several) = (route("update_feed"), route("update_feeds"));
        routes.extend([
            rpc(&one.0, &one.1, "Store an item, and make its source if need be", update_feed)
                .takes_as(as_form, record::<UpdateFeed>())
                .gives(record::<Updated>()),
            rpc(&several.0, &several.1, "Store several items, all or none", update_feeds)
                .takes_as(as_form, record::<UpdateFeeds>())
                .gives(record::<Updated>()),
        ]);
    }
    for (method, prefix) in [("GET", "rpc"), ("POST", "rpc_post")] {
        let route = |name: &str| (format!("{method} /rpc/{name}"), format!("{prefix}_{}", name.replace('.', "_")));
        routes.extend(["check_digest", "check_digest.json"].map(route).map(|(route, name)| {
            rpc(&route, &name, "Those of these digests that are not stored, sorted", check_digest)
                .query_text("digests", "A JSON list. Each is the SHA-1 of title and body without white space, in hex.")
                .gives(plain::<Vec<String>>())
        }));
        routes.extend(["export", "export.opml", "export.json"].map(route).map(|(route, name)| {
            let exports = [(JSON, list_of::<FastladderFeed>()), ("application/xml", plain::<String>())];
            rpc(&route, &name, "The sources", export)
                .query_text("format", "`opml` or `json`, unless the path ends in one of them.")
                .response("200", "Done.", exports)
        }));
    }
    routes.into_iter().map(|route| route.scopes(&[Scope::Crawl])).collect()
}

/// The parameters of a call whose `api_key` may call its route, from its query and its body. The key is not among them.
struct Call {
    parameters: Map<String, Value>,
    max_expansion: usize,
    _admission: Admission,
}

/// The one field of a JSON body that is read before the caller is known.
#[derive(Deserialize)]
struct Key {
    api_key: Option<String>,
}

impl FromRequest<Context> for Call {
    type Rejection = Error;
    async fn from_request(request: Request, context: &Context) -> Result<Self> {
        let (head, body) = request.into_parts();
        let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let mut parameters: Map<_, _> = query.map(|(name, value)| (name.into_owned(), value.into())).collect();
        let is_known = may_call(context, &head, parameters.get("api_key").and_then(Value::as_str)).await?;
        let budget = if is_known { &KNOWN_CALLERS } else { &STRANGERS };
        let body = budget.read(Request::from_parts(head.clone(), body), context.settings().max_request).await?;

        // Rails reads a body in any of three forms: JSON, URL-encoded and multipart.
        let media_type = headers::text(&head.headers, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
        let is_json = media_type.starts_with("application/json") && !body.is_empty();
        let fields = if is_json { Vec::new() } else { form_fields(&head, body.clone()).await? };
        if !is_known {
            let key = match is_json {
                true => Json::<Key>::from_bytes(&body).map_err(|error| Error::invalid(error.body_text()))?.0.api_key,
                false => fields.iter().rfind(|field| field.name == "api_key").map(Field::text),
            };
            if !may_call(context, &head, key.as_deref()).await? {
                return Err(no_route().await);
            }
        }
        let admission = Admission::of(&Body::plain(body.clone())).await;
        parameters.extend(fields.iter().map(|field| (field.name.clone(), field.text().into())));
        if is_json {
            parameters.extend(extract::json::<Map<String, Value>>(&body, context)?);
        }
        parameters.remove("api_key");
        Ok(Call { parameters, max_expansion: context.settings().max_expansion, _admission: admission })
    }
}

async fn may_call(context: &Context, head: &Parts, key: Option<&str>) -> Result<bool> {
    let (Some(key), Scopes(scopes)) = (key, head.extensions.get().copied().unwrap_or_default()) else {
        return Ok(false);
    };
    Ok(match Tokens::new(context).caller(key).await? {
        Some(Caller::Admin) => true,
        Some(Caller::Holder(token)) => scopes.contains(&token.scope),
        None => false,
    })
}

impl Call {
    /// Takes out a parameter that holds JSON.
    fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let read = match self.parameters.remove(name) {
            Some(Value::String(text)) => {
                shinchaku_parser::check_json(text.as_bytes(), self.max_expansion)?;
                serde_json::from_str(&text)
            }
            Some(value) => serde_json::from_value(value),
            None => return Err(Error::invalid(format!("{name}: it is missing"))),
        };
        read.map_err(|error| Error::invalid(format!("{name}: {error}")))
    }
}

async fn update_feed(State(context): State<Context>, mut call: Call) -> Result<Json<Value>> {
    if call.parameters.contains_key("json") {
        let fields: Map<String, Value> = call.json("json")?;
        call.parameters.extend(fields);
    }
    store(&context, vec![std::mem::take(&mut call.parameters).into()]).await
}

async fn update_feeds(State(context): State<Context>, mut call: Call) -> Result<Json<Value>> {
    store(&context, call.json("feeds")?).await
}

async fn store(context: &Context, items: Vec<Value>) -> Result<Json<Value>> {
    Fastladder::new(context).update_feeds(items).await.map(|()| Json(json!({"result": true})))
}

async fn check_digest(State(context): State<Context>, mut call: Call) -> Result<Json<Vec<String>>> {
    Fastladder::new(&context).unknown_digests(call.json("digests")?).await.map(Json)
}

async fn export(State(context): State<Context>, uri: Uri, call: Call) -> Result<Response> {
    let suffix = uri.path().rsplit_once('.').map(|(_, suffix)| suffix);
    match suffix.or(call.parameters.get("format").and_then(Value::as_str)) {
        Some("opml") => {
            Ok(([(CONTENT_TYPE, "application/xml; charset=utf-8")], Fastladder::new(&context).opml().await?)
                .into_response())
        }
        Some("json") => Ok(Json(Fastladder::new(&context).feeds().await?).into_response()),
        _ => Err(Error::not_found("format: it must be opml or json")),
    }
}
