//! Requests under `/api/v1`, and their answers as records.

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderName, Method, Request, StatusCode};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use shinchaku_records::{Page, Refusal, Source, SourceQuery};
use url::Url;

use super::transport::Transport;
use crate::error::Fault;

/// The most items that the API gives in one page.
const PAGE: u64 = 1000;

#[derive(Clone)]
pub(crate) struct Api {
    pub(super) transport: Transport,
    token: String,
}

/// A request that is being put together.
pub(crate) struct Call<'a> {
    api: &'a Api,
    request: axum::http::request::Builder,
    body: Result<Bytes>,
}

impl Api {
    pub(super) fn over_http(server: &Url, token: String) -> Result<Self> {
        Ok(Api { transport: Transport::http(server)?, token })
    }

    pub(super) fn in_process(router: Router, token: String) -> Self {
        Api { transport: Transport::InProcess(router), token }
    }

    /// Whether this process does the work itself, for want of a server.
    pub(crate) fn is_in_process(&self) -> bool {
        matches!(self.transport, Transport::InProcess(_))
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    pub(crate) fn call(&self, method: Method, route: &str) -> Call<'_> {
        let request = Request::builder().method(method).uri(format!("/api/v1{route}"));
        let request = request.header(AUTHORIZATION, format!("Bearer {}", self.token));
        Call { api: self, request, body: Ok(Bytes::new()) }
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.call(Method::GET, route).record().await
    }

    pub(crate) async fn query<T: DeserializeOwned>(&self, route: &str, query: &impl Serialize) -> Result<T> {
        self.get(&format!("{route}?{}", serde_urlencoded::to_string(query)?)).await
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        self.call(Method::POST, route).json(body).record().await
    }

    pub(crate) async fn delete<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.call(Method::DELETE, route).record().await
    }

    /// The source that an id, a URL or a name stands for.
    pub(crate) async fn source(&self, named: &str) -> Result<Source> {
        let query = SourceQuery { find: Some(named.to_owned()), ..SourceQuery::default() };
        let found: Page<Source> = self.query("/sources", &query).await?;
        let missing = || Fault::new("not_found", "there is no such source; `shinchaku sources` lists them");
        Ok(found.items.into_iter().next().ok_or_else(missing)?)
    }

    /// Changes a source by a JSON merge patch.
    pub(crate) async fn patch(&self, source: &Source, patch: &impl Serialize) -> Result<Source> {
        self.call(Method::PATCH, &format!("/sources/{}", source.id)).json(patch).record().await
    }

    /// A list, to be read page by page. `filter` is its query, without `after` and `limit`.
    pub(crate) fn list(&self, route: &str, filter: &impl Serialize) -> Result<List<'_>> {
        let route = format!("{route}?{}", serde_urlencoded::to_string(filter)?);
        Ok(List { api: self, route, after: None, left: u64::MAX, more: true })
    }
}

impl Call<'_> {
    pub(crate) fn header(self, name: HeaderName, value: Option<&str>) -> Self {
        match value {
            Some(value) => Call { request: self.request.header(name, value), ..self },
            None => self,
        }
    }

    pub(crate) fn json(self, record: &impl Serialize) -> Self {
        let body = serde_json::to_vec(record).map(Bytes::from).map_err(Into::into);
        Call { body, ..self.header(CONTENT_TYPE, Some("application/json")) }
    }

    pub(crate) fn file(self, bytes: Vec<u8>, content_type: Option<&str>) -> Self {
        Call { body: Ok(bytes.into()), ..self.header(CONTENT_TYPE, content_type) }
    }

    pub(crate) async fn record<T: DeserializeOwned>(self) -> Result<T> {
        Ok(self.answer().await?.1)
    }

    pub(crate) async fn answer<T: DeserializeOwned>(self) -> Result<(StatusCode, T)> {
        let transport = &self.api.transport;
        let (status, body) = self.stream().await?;
        let record = serde_json::from_slice(&collect(transport, body).await?).map_err(|error| {
            let name = transport.name();
            Fault::new(
                "unreadable",
                format!("cannot read the answer of {name} ({error}); is it this version of Shinchaku?"),
            )
        })?;
        Ok((status, record))
    }

    pub(crate) async fn bytes(self) -> Result<Bytes> {
        let transport = &self.api.transport;
        Ok(collect(transport, self.stream().await?.1).await?)
    }

    /// Hands each record of an answer in JSON Lines to `take`, as it arrives.
    pub(crate) async fn each_line<T: DeserializeOwned>(self, mut take: impl FnMut(T)) -> Result<()> {
        let transport = &self.api.transport;
        let (mut chunks, mut line) = (self.stream().await?.1.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            for piece in chunk.map_err(|error| transport.lost(&error.into()))?.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    take(serde_json::from_slice(&std::mem::take(&mut line))?);
                }
            }
        }
        Ok(())
    }

    /// A successful answer, with its body still to come.
    pub(super) async fn stream(self) -> Result<(StatusCode, Body)> {
        let transport = &self.api.transport;
        let request = (self.request.body(self.body?))
            .map_err(|error| Fault::invalid(format!("the token or an argument cannot be sent over HTTP: {error}")))?;
        let (head, body) = transport.send(request).await?.into_parts();
        if head.status.is_success() {
            return Ok((head.status, body));
        }
        let mut fault = match serde_json::from_slice::<Refusal>(&collect(transport, body).await?) {
            Ok(refusal) => Fault::from(refusal),
            Err(_) => Fault::new(
                if head.status.is_server_error() { "unavailable" } else { "http_status" },
                format!("{} answered {}, and not as Shinchaku does", transport.name(), head.status),
            ),
        };
        if head.status == StatusCode::UNAUTHORIZED {
            fault.message = format!("{} refused the token; set SHINCHAKU_TOKEN to one that it knows", transport.name());
        }
        Err(fault.into())
    }
}

async fn collect(transport: &Transport, body: Body) -> Result<Bytes, Fault> {
    axum::body::to_bytes(body, usize::MAX).await.map_err(|error| transport.lost(&error.into()))
}

/// A list that is read a page at a time.
pub(crate) struct List<'a> {
    api: &'a Api,
    route: String,
    /// Where the next page starts.
    pub(crate) after: Option<String>,
    /// How many more items are wanted.
    pub(crate) left: u64,
    more: bool,
}

impl List<'_> {
    pub(crate) async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<Vec<T>>> {
        if !self.more || self.left == 0 {
            return Ok(None);
        }
        let paging = [("after", self.after.clone()), ("limit", Some(self.left.min(PAGE).to_string()))];
        let page: Page<T> = self.api.get(&format!("{}&{}", self.route, serde_urlencoded::to_string(paging)?)).await?;
        self.left = self.left.saturating_sub(page.items.len() as u64);
        (self.after, self.more) = (Some(page.next), page.more);
        Ok(Some(page.items))
    }

    pub(crate) async fn all<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while let Some(page) = self.next().await? {
            items.extend(page);
        }
        Ok(items)
    }
}

/// Typed text as one segment of a route.
pub(crate) fn segment(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}
