//! The requests that a page makes while it is rendered.

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use url::Url;

use super::exchange::{Request, Response};
use super::session::Session;
use super::{Halt, Visit, Web};

/// A request as the browser would send it.
pub(crate) struct PageRequest {
    /// Holds no credentials.
    pub url: Url,
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Web {
    /// Makes a page's request under the rules of any other, and reads up to `limit` bytes of the answer. A redirect is
    /// left to the browser, which asks again.
    pub(crate) async fn forward(
        &self,
        visit: &mut Visit<'_>,
        asked: &PageRequest,
        limit: usize,
    ) -> Result<Response, Halt> {
        let PageRequest { url, method, headers, body } = asked;
        let robots = self.permission(visit, url).await?;
        let crawl_delay = robots.and_then(|robots| self.crawl_delay(&robots));
        let (access, pause) = (visit.access, self.settings.host_delay.max(crawl_delay.unwrap_or_default()));
        let mut session = Session::of(access).with_method(method.clone());
        loop {
            let session_headers = merged(headers.clone(), session.headers(url)?);
            let plain = Request::get(url, access, session_headers, limit);
            let request = Request { method: method.clone(), body: body.clone(), ..plain };
            let (response, permit) = self.request(visit, &request, pause).await?;
            visit.end_request(permit, url, &response).await;
            if !session.learn(url, &response) {
                return Ok(response);
            }
        }
    }
}

/// The source's own headers replace the page's, except that cookies add up.
fn merged(mut page: HeaderMap, mut own: HeaderMap) -> HeaderMap {
    if let (Some(first), Some(second)) = (page.get(header::COOKIE), own.get_mut(header::COOKIE))
        && let Ok(both) = HeaderValue::from_bytes(&[first.as_bytes(), b"; ", second.as_bytes()].concat())
    {
        *second = both;
        second.set_sensitive(true);
    }
    page.extend(own);
    page
}
