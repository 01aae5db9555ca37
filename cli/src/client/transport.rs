//! The two ways in which a request reaches the API.

use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{Request, Response};
use bytes::Bytes;
use shinchaku_shared::address;
use shinchaku_updater::Unlimited;
use tower::ServiceExt;
use url::Url;

use crate::error::Fault;

/// Longer than any route thinks before it answers, and than the pause between an event stream's keep-alives.
const SILENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) enum Transport {
    Http { client: reqwest::Client, server: Url },
    InProcess(Router),
}

impl Transport {
    pub(super) fn http(server: &Url) -> Result<Self, Fault> {
        // A redirect would turn a POST into a GET.
        let mut client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        client = client.connect_timeout(Duration::from_secs(10)).read_timeout(SILENCE);
        if server.scheme() == "http" {
            // Loading the system's certificates is most of the time that a short command takes.
            client = client.tls_certs_only([]).no_proxy();
        }
        Ok(Transport::Http { client: client.build().map_err(Fault::unavailable)?, server: server.clone() })
    }

    /// Sends a request whose URI is a path and a query.
    pub(super) async fn send(&self, request: Request<Bytes>) -> Result<Response<Body>, Fault> {
        match self {
            Transport::InProcess(router) => {
                let mut request = request.map(Body::from);
                request.extensions_mut().insert(Unlimited);
                let Ok(response) = router.clone().oneshot(request).await;
                Ok(response)
            }
            Transport::Http { client, server } => {
                let (head, body) = request.into_parts();
                let url = format!("{}{}", server.as_str().trim_end_matches('/'), head.uri);
                match client.request(head.method, url).headers(head.headers).body(body).send().await {
                    Ok(response) => Ok(Response::from(response).map(Body::new)),
                    Err(error) => Err(self.lost(&error.without_url().into())),
                }
            }
        }
    }

    /// The fault to give when the connection failed or broke off.
    pub(super) fn lost(&self, error: &anyhow::Error) -> Fault {
        let (name, cause) = (self.name(), error.root_cause());
        Fault::unavailable(format!(
            "cannot reach {name}: {cause}; check that it runs, and SHINCHAKU_SERVER if it is set"
        ))
    }

    pub(super) fn name(&self) -> String {
        match self {
            Transport::Http { server, .. } => format!("the server at {}", address::redact(server.as_str())),
            Transport::InProcess(_) => "the built-in server".into(),
        }
    }
}
