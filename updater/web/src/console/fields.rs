//! What a form has sent, in a query or in a body.

use axum::extract::Request;
use axum::http::request::Parts;
use bytes::Bytes;
use shinchaku_service::{Context, Result};
use url::form_urlencoded;

use crate::extract;
use crate::request_body::form_fields;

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
    pub(super) async fn take(request: Request, context: &Context) -> Result<(Parts, Fields)> {
        let (parts, body) = request.into_parts();
        let body = extract::body(Request::from_parts(parts.clone(), body), context.settings().max_request).await?;
        let mut fields = Fields::default();
        for field in form_fields(&parts, body).await? {
            if field.is_file {
                fields.file = Some(field.value);
            } else {
                fields.texts.push((field.name.clone(), field.text()));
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
