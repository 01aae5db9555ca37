//! The list of sources, and OPML in and out.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use shinchaku_records::{Imported, Page, Source, SourceQuery};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::console::frame::Frame;
use crate::web::console::show::{Count, Moment, Text};

#[derive(Template)]
#[template(path = "sources.html")]
struct List<'a> {
    frame: &'a Frame,
    found: Option<Page<Source>>,
}

#[derive(Template)]
#[template(path = "imported.html")]
struct Import<'a> {
    frame: &'a Frame,
    imported: Imported,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/sources", get(list)).route("/import", post(import)).route("/export", get(export))
}

async fn list(State(updater): State<Updater>, mut frame: Frame) -> Result<Response> {
    let (paging, tag) = (frame.paging(), frame.query.get("tag"));
    let found = match frame.query.get("find") {
        Some(part) => updater.sources_with(&part, tag.as_deref(), &paging).await,
        None => updater.sources(&SourceQuery { after: paging.after, limit: paging.limit, tag, find: None }).await,
    };
    let found = frame.attempt(found);
    frame.render(&List { frame: &frame, found })
}

async fn import(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    let file = frame.form.file.clone().ok_or_else(|| Error::invalid("choose an OPML file or a list of URLs"))?;
    let imported = updater.import(file).await?;
    frame.render(&Import { frame: &frame, imported })
}

async fn export(State(updater): State<Updater>) -> Result<impl IntoResponse> {
    let headers =
        [(CONTENT_TYPE, "text/x-opml; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=shinchaku.opml")];
    Ok((headers, updater.export().await?))
}
