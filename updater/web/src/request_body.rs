//! Reading a request's body within the limits: its size, the memory that all bodies share, and a form's fields.

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use bytes::Bytes;
use futures_util::StreamExt;
use shinchaku_service::{Error, Result};
use shinchaku_shared::response::headers;
use tokio::sync::{Semaphore, SemaphorePermit};

/// A body up to this size never waits for memory.
const SMALL: usize = 64 << 10;
const MOST_FIELDS: usize = 10_000;

/// The memory for the bodies of callers who have shown a token or a key.
pub(crate) static KNOWN_CALLERS: Budget = Budget::new(64 << 20);
/// The memory for bodies in which the key has yet to be found. Strangers can so hold up only one another.
pub(crate) static STRANGERS: Budget = Budget::new(16 << 20);

/// In a request's extensions, lifts the limit on its body. Only a caller in the same process can put it there.
#[derive(Clone, Copy, Debug)]
pub struct Unlimited;

/// Bytes of memory that the bodies of this process share. A body that is larger than all of it goes alone.
pub(crate) struct Budget {
    bytes: usize,
    free: Semaphore,
}

/// A body that keeps its share of a budget for as long as it is in memory.
struct Held {
    bytes: Vec<u8>,
    _share: Option<SemaphorePermit<'static>>,
}

/// One field of a form.
pub(crate) struct Field {
    pub name: String,
    pub value: Bytes,
    pub is_file: bool,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Budget {
    const fn new(bytes: usize) -> Budget {
        Budget { bytes, free: Semaphore::const_new(bytes) }
    }

    /// Reads a body of at most `limit` bytes.
    pub(crate) async fn read(&'static self, request: Request, limit: usize) -> Result<Bytes> {
        let limit = if request.extensions().get::<Unlimited>().is_some() { usize::MAX } else { limit };
        let declared = request.body().size_hint().exact().and_then(|length| usize::try_from(length).ok());
        let (mut chunks, mut bytes, mut share) = (request.into_body().into_data_stream(), Vec::new(), None);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| Error::invalid(format!("the request's body was cut off: {error}")))?;
            if bytes.len() + chunk.len() > limit {
                let detail =
                    format!("the request's body is larger than the limit of {limit} bytes (SHINCHAKU_MAX_REQUEST)");
                return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
            }
            if bytes.len() + chunk.len() > SMALL && share.is_none() {
                // The whole share is taken at once: bodies that each held a part could wait for one another for ever.
                let size = declared.unwrap_or(limit).min(limit).min(self.bytes);
                share = Some(self.free.acquire_many(size as u32).await.map_err(Error::internal)?);
                bytes.reserve_exact(declared.map_or(0, |_| size.saturating_sub(bytes.len())));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(Bytes::from_owner(Held { bytes, _share: share }))
    }
}

/// The fields of a form, whether it was sent as `multipart/form-data` or URL-encoded.
pub(crate) async fn form_fields(head: &Parts, body: Bytes) -> Result<Vec<Field>> {
    let media_type = headers::text(&head.headers, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    let mut fields = Vec::new();
    if media_type.starts_with("multipart/") {
        let unreadable = |cause: String| Error::invalid(format!("the form cannot be read: {cause}"));
        let request = Request::from_parts(head.clone(), Body::from(body));
        let mut parts = Multipart::from_request(request, &()).await.map_err(|error| unreadable(error.body_text()))?;
        while fields.len() <= MOST_FIELDS
            && let Some(part) = parts.next_field().await.map_err(|error| unreadable(error.body_text()))?
        {
            let (name, is_file) = (part.name().unwrap_or_default().to_owned(), part.file_name().is_some());
            let value = part.bytes().await.map_err(|error| unreadable(error.body_text()))?;
            fields.push(Field { name, value, is_file });
        }
    } else {
        let pairs = url::form_urlencoded::parse(&body).into_owned().take(MOST_FIELDS + 1);
        fields.extend(pairs.map(|(name, value)| Field { name, value: value.into(), is_file: false }));
    }
    if fields.len() > MOST_FIELDS {
        let detail = format!("the form has more than the limit of {MOST_FIELDS} fields");
        return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail));
    }
    Ok(fields)
}

impl Field {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.value).into_owned()
    }
}
