//! Hands the requests of a source with `--archive`, and their responses, to the archive.

use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::{self, HeaderValue};
use shinchaku_shared::address;
use shinchaku_shared::outcome::{Blame, Failure, Reason};
use shinchaku_shared::time::Time;

use super::exchange::{Request, Response};
use super::{Visit, Web};
use crate::warc::Capture;

impl Web {
    /// Archives one exchange, and names its record in the visit.
    pub(super) async fn record(
        &self,
        visit: &mut Visit<'_>,
        request: &Request<'_>,
        response: &Response,
        at: Time,
    ) -> Result<(), Failure> {
        visit.fetch.warc = None;
        // Replay tools would show a 304 as a blank page, in place of the document that it confirms.
        if response.status == StatusCode::NOT_MODIFIED {
            return Ok(());
        }
        let mut request_headers = request.headers();
        if let Ok(user_agent) = HeaderValue::try_from(self.settings.user_agent()) {
            request_headers.entry(header::USER_AGENT).or_insert(user_agent);
        }
        let truncated = match &response.broke {
            _ if response.is_over_limit => Some("length"),
            Some(failure) if failure.reason == Reason::Timeout => Some("time"),
            Some(_) => Some("disconnect"),
            None => None,
        };
        let is_proxied = request.access.proxy.is_some() || self.settings.default_proxy.is_some();
        let (headers, home) = (&request.access.headers, &request.access.home);
        let has_secrets = !headers.is_empty() || *home != address::without_credentials(home);
        let capture = Capture {
            url: request.url.clone(),
            at,
            address: response.peer.filter(|_| !is_proxied),
            version: response.version,
            method: request.method.clone(),
            request_headers,
            // What a page sends may repeat the secrets with which it was fetched.
            request_body: if has_secrets { Bytes::new() } else { request.body.clone() },
            status: response.status,
            response_headers: response.headers.clone(),
            body: response.body.clone(),
            truncated,
        };
        let record = self.archive.write(capture).await.inspect_err(|_| visit.fetch.blame = Some(Blame::Us))?;
        visit.fetch.warc = Some(record);
        Ok(())
    }
}
