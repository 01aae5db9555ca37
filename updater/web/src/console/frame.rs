//! What every screen knows of its request.

use std::convert::Infallible;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Redirect, Response};
use shinchaku_records::{Language, Paging};
use shinchaku_service::{Error, Result};
use shinchaku_shared::words;

use super::assets::EDITION;
use super::fields::Fields;
use super::session::Session;

const ROWS: u32 = 50;

words! {
    /// What a screen says of the form that led to it. The address holds only the word, so a link cannot add text.
    pub(super) enum Done {
        Added = "added",
        Existing = "existing",
        Saved = "saved",
        Removed = "removed",
        Polled = "polled",
        Asked = "asked",
        Replayed = "replayed",
        Dropped = "dropped",
        Revoked = "revoked",
        Delivered = "delivered",
        TopicRemoved = "topic_removed",
        Scheduled = "scheduled",
        Trusted = "trusted",
        Auditing = "auditing",
    }
}

#[derive(Clone)]
pub(super) struct Frame {
    /// Empty unless signed in.
    pub csrf: String,
    pub path: String,
    pub query: Fields,
    /// What a POST has sent, once its `csrf` is checked.
    pub form: Fields,
    /// Why the form was refused.
    pub refusal: Option<Error>,
}

impl Frame {
    pub(super) fn of(parts: &Parts) -> Frame {
        Frame {
            csrf: parts.extensions.get::<Session>().map(|session| session.csrf.clone()).unwrap_or_default(),
            path: parts.uri.path().to_owned(),
            query: Fields::parse(parts.uri.query().unwrap_or_default().as_bytes()),
            form: parts.extensions.get().cloned().unwrap_or_default(),
            refusal: None,
        }
    }

    /// Keeps an error, to show it above the form that caused it.
    pub(super) fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.refusal = Some(error)).ok()
    }

    pub(super) fn render(&self, screen: &impl Template) -> Result<Response> {
        let status = self.refusal.as_ref().and_then(|error| StatusCode::from_u16(error.0.status).ok());
        Ok((status.unwrap_or(StatusCode::OK), Html(screen.render().map_err(Error::internal)?)).into_response())
    }

    pub(super) fn paging(&self) -> Paging {
        Paging { after: self.query.get("after"), limit: Some(ROWS) }
    }

    /// This screen's address, with one field of its query changed.
    pub(super) fn with(&self, name: &str, text: impl ToString) -> String {
        let mut query = self.query.clone();
        query.set("done", "");
        query.set(name, &text.to_string());
        format!("{}?{}", self.path, query.encode()).trim_end_matches('?').to_owned()
    }

    /// The address of the part of the console that this screen belongs to.
    pub(super) fn section(&self) -> &str {
        match self.path.split('/').nth(1) {
            Some("why" | "coverage") => "/coverage",
            Some("sources" | "add" | "import") => "/sources",
            Some("operations") => "/operations",
            _ => &self.path,
        }
    }

    pub(super) fn language(&self) -> Language {
        super::language::current()
    }

    /// The zone of the times on the screen.
    pub(super) fn zone(&self) -> &'static str {
        shinchaku_shared::time::local_zone_name()
    }

    pub(super) fn edition(&self) -> &str {
        &EDITION
    }

    pub(super) fn notice(&self) -> Option<&'static str> {
        Some(match self.query.text("done").parse().ok()? {
            Done::Added => "The source is added. What it holds now is stored, and whatever comes later is news.",
            Done::Existing => "This source is watched already.",
            Done::Saved => "Saved.",
            Done::Removed => "The source and its entries are deleted.",
            Done::Polled => "Polled.",
            Done::Asked => "A poll is asked for. Its record will appear in the log.",
            Done::Replayed => "Replayed.",
            Done::Dropped => "The message is dropped.",
            Done::TopicRemoved => "The topic is removed.",
            Done::Scheduled => "The report will be sent each day. \"Send a test\" sends it now.",
            Done::Trusted => "The doubt is dropped. It is still compared with its site now and then.",
            Done::Auditing => "It is being compared with its site. The verdict will appear here.",
            Done::Revoked => "Revoked.",
            Done::Delivered => "The test message was delivered.",
        })
    }
}

impl Done {
    /// Leads from a form to a screen that may be reloaded.
    pub(super) fn at(self, path: &str) -> Response {
        Redirect::to(&format!("{path}?done={self}")).into_response()
    }
}

impl<S: Sync> FromRequestParts<S> for Frame {
    type Rejection = Infallible;
    async fn from_request_parts(parts: &mut Parts, _: &S) -> std::result::Result<Frame, Infallible> {
        Ok(Frame::of(parts))
    }
}
