//! Reading a request: its parameters, and whose it is.

use axum::RequestExt;
use axum::extract::{FromRequest, Path, Request};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use shinchaku_service::{Caller, Context, Error, ReaderIdentity, Reading, Result, Tokens};
use url::form_urlencoded;

use crate::request_body::{Budget, KNOWN_CALLERS, STRANGERS};

/// Until a token has been seen, a body may be this large: enough for 10,000 item ids.
const LARGEST_ANONYMOUS_BODY: usize = 1 << 20;
const MOST_PARAMETERS: usize = 11_000;

/// The query and the form together. A name may repeat.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub(super) fn parse(query: &str, form: &[u8]) -> Result<Parameters> {
        let pairs = [query.as_bytes(), form].into_iter().flat_map(|text| form_urlencoded::parse(text).into_owned());
        let pairs: Vec<_> = pairs.take(MOST_PARAMETERS + 1).collect();
        if pairs.len() > MOST_PARAMETERS {
            let detail = format!("the request has more than the limit of {MOST_PARAMETERS} parameters");
            return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
        }
        Ok(Parameters(pairs))
    }

    /// The values that are not blank.
    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.0.iter().filter(move |(known, _)| known == name);
        named.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub(super) fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub(super) fn required<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        self.get(name).ok_or_else(|| Error::invalid(format!("the parameter `{name}` is missing")))
    }

    /// `None` for 0 and less, which apps send for "no limit". A fraction is dropped.
    pub(super) fn positive(&self, name: &str) -> Result<Option<i64>> {
        let Some(text) = self.get(name) else { return Ok(None) };
        let number = text.split('.').next().and_then(|whole| whole.parse::<i64>().ok());
        let number = number.ok_or_else(|| Error::invalid(format!("{name}: {text:?} is not a number")))?;
        Ok(Some(number).filter(|number| *number > 0))
    }
}

/// A request with a reader's token.
pub(super) struct Call {
    context: Context,
    pub reader: ReaderIdentity,
    pub token: String,
    /// A stream that is named in the path is here too, as `s`.
    pub parameters: Parameters,
    pub body: Bytes,
}

impl Call {
    pub(super) fn reading(&self) -> Reading<'_> {
        Reading::new(&self.context, &self.reader)
    }
}

/// `None` unless it is the secret of a reader token.
pub(super) async fn identify(context: &Context, secret: &str) -> Result<Option<ReaderIdentity>> {
    Ok(match Tokens::new(context).caller(secret).await? {
        Some(Caller::Holder(token)) => ReaderIdentity::of(token),
        _ => None,
    })
}

pub(super) async fn anonymous_parameters(request: Request) -> Result<(Parameters, Bytes)> {
    parameters(request, &STRANGERS, LARGEST_ANONYMOUS_BODY).await
}

async fn parameters(mut request: Request, budget: &'static Budget, limit: usize) -> Result<(Parameters, Bytes)> {
    let (uri, stream) = (request.uri().clone(), request.extract_parts::<Path<String>>().await.ok());
    let body = budget.read(request, limit).await?;
    // Apps send OPML under any Content-Type, that of a form too.
    let form = if uri.path().ends_with("/subscription/import") { &[][..] } else { &body };
    let mut parameters = Parameters::parse(uri.query().unwrap_or_default(), form)?;
    parameters.0.splice(..0, stream.map(|Path(stream)| ("s".to_owned(), stream)));
    Ok((parameters, body))
}

fn google_login(headers: &HeaderMap) -> Option<String> {
    let (_, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once("auth=")?;
    Some(secret.trim().trim_matches('"').to_owned())
}

impl FromRequest<Context> for Call {
    type Rejection = Response;
    async fn from_request(request: Request, context: &Context) -> std::result::Result<Call, Response> {
        let call =
            |reader, token, (parameters, body)| Call { context: context.clone(), reader, token, parameters, body };
        let read = async {
            // With the header, `T` is not looked at: some apps send a blank or a made-up one.
            if let Some(token) = google_login(request.headers()) {
                let Some(reader) = identify(context, &token).await? else { return Ok(None) };
                return Ok(Some(call(
                    reader,
                    token,
                    parameters(request, &KNOWN_CALLERS, context.settings().max_request).await?,
                )));
            }
            let sent = anonymous_parameters(request).await?;
            let token = sent.0.get("T").unwrap_or_default().to_owned();
            Result::Ok(identify(context, &token).await?.map(|reader| call(reader, token, sent)))
        };
        let bad_token = || (StatusCode::UNAUTHORIZED, [("x-reader-google-bad-token", "true")], "Unauthorized");
        read.await.map_err(IntoResponse::into_response)?.ok_or_else(|| bad_token().into_response())
    }
}
