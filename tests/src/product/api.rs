//! Calling the HTTP API.

use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::Shinchaku;
use crate::in_time;

/// An HTTP client for loopback, which follows no redirect.
pub fn client() -> Client {
    Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none()).build().expect("an HTTP client")
}

/// A whole response.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    /// Sends a request, and reads its response to the end.
    pub async fn to(request: RequestBuilder) -> Answer {
        let exchange = async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            reqwest::Result::Ok(Answer { status, headers, text: response.text().await? })
        };
        in_time("the server answers", exchange).await.expect("an answer from the server")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error} in the answer: {self:#?}"))
    }

    fn success(self) -> Value {
        assert!((200..300).contains(&self.status), "the request failed: {self:#?}");
        self.json()
    }
}

impl Shinchaku {
    /// A request without the token. Redirects are not followed.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, self.url().expect("a running server") + path)
    }

    /// A request with the admin token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(self.token())
    }

    /// The JSON of a GET that must succeed.
    pub async fn get(&self, path: &str) -> Value {
        Answer::to(self.request(Method::GET, path)).await.success()
    }

    /// The JSON of a POST that must succeed.
    pub async fn post(&self, path: &str, body: &Value) -> Value {
        Answer::to(self.request(Method::POST, path).json(body)).await.success()
    }
}
