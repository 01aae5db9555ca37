//! What a site answers.

use std::io::Write;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use shinchaku_shared::ids::Digest;

use super::{Item, Request};

/// A response. A 200 turns into a 304 for a request that has its `ETag` or its `Last-Modified`.
#[derive(Clone, Default)]
pub struct Page {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    delay: Duration,
}

impl Page {
    pub fn new(content_type: &str, body: impl Into<Bytes>) -> Page {
        Page { body: body.into(), ..Page::default() }.header("content-type", content_type)
    }

    /// No body, only a status.
    pub fn empty(status: u16) -> Page {
        Page::default().status(status)
    }

    pub fn redirect(status: u16, location: &str) -> Page {
        Page::empty(status).header("location", location)
    }

    pub fn text(body: impl Into<String>) -> Page {
        Page::new("text/plain; charset=utf-8", body.into())
    }

    pub fn html(body: impl Into<String>) -> Page {
        Page::new("text/html; charset=utf-8", body.into())
    }

    pub fn xml(body: impl Into<String>) -> Page {
        Page::new("application/xml", body.into())
    }

    pub fn rss(items: &[Item]) -> Page {
        let items: String = items.iter().map(Item::rss).collect();
        let feed = format!("<rss version=\"2.0\"><channel><title>News</title>{items}</channel></rss>");
        Page::new("application/rss+xml", feed)
    }

    pub fn atom(items: &[Item]) -> Page {
        let entries: String = items.iter().map(Item::atom).collect();
        let feed = format!("<feed xmlns=\"http://www.w3.org/2005/Atom\"><title>News</title>{entries}</feed>");
        Page::new("application/atom+xml", feed)
    }

    pub fn json_feed(items: &[Item]) -> Page {
        let items: Vec<_> = items.iter().map(Item::json).collect();
        let feed = serde_json::json!({"version": "https://jsonfeed.org/version/1.1", "title": "News", "items": items});
        Page::new("application/feed+json", feed.to_string())
    }

    /// Lists the items' links, with their dates as `lastmod`.
    pub fn sitemap(items: &[Item]) -> Page {
        Page::sitemap_of("urlset", "url", items)
    }

    pub fn sitemap_index(children: &[Item]) -> Page {
        Page::sitemap_of("sitemapindex", "sitemap", children)
    }

    fn sitemap_of(root: &str, element: &str, items: &[Item]) -> Page {
        let items: String = items.iter().map(|item| item.location(element)).collect();
        Page::xml(format!("<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">{items}</{root}>"))
    }

    pub fn status(self, status: u16) -> Page {
        Page { status: StatusCode::from_u16(status).expect("a status of HTTP"), ..self }
    }

    /// Sets a header, in place of any with that name.
    pub fn header(mut self, name: &str, value: &str) -> Page {
        self.headers.insert(HeaderName::try_from(name).expect("a header name"), value.parse().expect("a header value"));
        self
    }

    /// Adds an `ETag` that changes with the body.
    pub fn tagged(self) -> Page {
        let tag = format!("\"{:x}\"", Digest::of(&self.body).0);
        self.header("etag", &tag)
    }

    /// Sends the body compressed.
    pub fn gzipped(self) -> Page {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        let body = encoder.write_all(&self.body).and_then(|()| encoder.finish()).expect("it is written into memory");
        Page { body: body.into(), ..self }.header("content-encoding", "gzip")
    }

    /// Waits before answering.
    pub fn delayed(self, delay: Duration) -> Page {
        Page { delay, ..self }
    }

    pub fn body(&self) -> &Bytes {
        &self.body
    }

    pub(super) async fn respond(self, request: &Request) -> Response {
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        // As RFC 9110 says, a date counts only where no tag was sent.
        let is_known = match (request.headers.get("if-none-match"), request.headers.get("if-modified-since")) {
            (None, None) => false,
            (None, date) => date == self.headers.get("last-modified"),
            (tag, _) => tag == self.headers.get("etag"),
        };
        if is_known && self.status == StatusCode::OK {
            return (StatusCode::NOT_MODIFIED, self.headers).into_response();
        }
        (self.status, self.headers, axum::body::Body::from(self.body)).into_response()
    }
}
