//! The URLs that a source has left out, and those that have left its sitemaps.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use shinchaku_records::{Page, Paging, SkippedQuery, SkippedUrl, Source};
use shinchaku_service::{Context, Result, SkippedUrls, Sources};

use crate::console::frame::Frame;
use crate::console::show::{Moment, Text};
use crate::extract::Id;

#[derive(Template)]
#[template(path = "skipped.html")]
struct Skipped<'a> {
    frame: &'a Frame,
    source: Source,
    found: Option<Page<SkippedUrl>>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/sources/{id}/skipped", get(list))
}

async fn list(State(context): State<Context>, Id(id): Id, mut frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let Paging { after, limit } = frame.paging();
    let query = SkippedQuery { url: frame.query.get("url"), after, limit };
    let found = frame.attempt(SkippedUrls::new(&context).list(&id, &query).await);
    frame.render(&Skipped { frame: &frame, source, found })
}
