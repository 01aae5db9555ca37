//! What a form has sent, in a query or in a body.

use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use bytes::Bytes;
use url::form_urlencoded;

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::extract;

#[derive(Clone, Debug, Default)]
pub(super) struct Fields {
    texts: Vec<(String, String)>,
    pub file: Option<Bytes>,
}

impl Fields {
    pub(super) fn parse(encoded: &[u8]) -> Fields {
        Fields { texts: form_urlencoded::parse(encoded).into_owned().collect(), file: None }
    }

    /// Reads a request's body, and gives the rest of it back.
    pub(super) async fn take(request: Request, updater: &Updater) -> Result<(Parts, Fields)> {
        let (parts, body) = request.into_parts();
        let request = Request::from_parts(parts.clone(), body);
        if !parts.headers.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(b"multipart/")) {
            return Ok((parts, Fields::parse(&extract::body(request, updater.settings().max_request).await?)));
        }
        let unread = |cause: String| {
            let limit = updater.settings().max_request;
            Error::invalid(format!(
                "the upload could not be read: {cause}; it may be {limit} bytes (SHINCHAKU_MAX_REQUEST)"
            ))
        };
        let mut upload = Multipart::from_request(request, updater).await.map_err(|error| unread(error.body_text()))?;
        let mut fields = Fields::default();
        while let Some(field) = upload.next_field().await.map_err(|error| unread(error.body_text()))? {
            let (name, is_file) = (field.name().unwrap_or_default().to_owned(), field.file_name().is_some());
            let bytes = field.bytes().await.map_err(|error| unread(error.body_text()))?;
            if is_file {
                fields.file = Some(bytes);
            } else {
                fields.texts.push((name, String::from_utf8_lossy(&bytes).into_owned()));
            }
        }
        Ok((parts, fields))
    }

    /// Empty if it was not sent.
    pub(super) fn text(&self, name: &str) -> &str {
        self.texts.iter().find(|(known, _)| known == name).map_or("", |(_, text)| text.trim())
    }

    /// `None` if it was left blank.
    pub(super) fn get(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.text(name).to_owned())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    /// A field with one value on each line.
    pub(super) fn lines(&self, name: &str) -> Vec<String> {
        self.text(name).lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    pub(super) fn set(&mut self, name: &str, text: &str) {
        self.texts.retain(|(known, _)| known != name);
        self.texts.push((name.to_owned(), text.to_owned()));
    }

    /// As a query, without the blank ones.
    pub(super) fn encode(&self) -> String {
        let filled = self.texts.iter().filter(|(_, text)| !text.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish()
    }
}
