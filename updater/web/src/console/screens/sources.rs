//! The list of sources, and OPML in and out.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use shinchaku_records::{ImportQuery, Imported, Page, Source, SourceQuery};
use shinchaku_service::{Context, Error, Opml, Result, Sources};

use crate::console::frame::Frame;
use crate::console::show::{Count, Moment, Text};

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

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/sources", get(list)).route("/import", post(import)).route("/export", get(export))
}

async fn list(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let (paging, tag) = (frame.paging(), frame.query.get("tag"));
    let found = match frame.query.get("find") {
        Some(part) => Sources::new(&context).containing(&part, tag.as_deref(), &paging).await,
        None => {
            Sources::new(&context)
                .list(&SourceQuery { after: paging.after, limit: paging.limit, tag, find: None })
                .await
        }
    };
    let found = frame.attempt(found);
    frame.render(&List { frame: &frame, found })
}

async fn import(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let file = frame.form.file.clone().ok_or_else(|| Error::invalid("choose an OPML file or a list of URLs"))?;
    let query = ImportQuery { no_overrides: frame.form.has("no_overrides"), ..ImportQuery::default() };
    let imported = Opml::new(&context).import(file, &query).await?;
    frame.render(&Import { frame: &frame, imported })
}

async fn export(State(context): State<Context>) -> Result<impl IntoResponse> {
    let headers =
        [(CONTENT_TYPE, "text/x-opml; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=shinchaku.opml")];
    Ok((headers, Opml::new(&context).export().await?))
}
