//! Setting up many sources from a pasted list. The page is sent a row at a time, so it shows progress by itself.

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::post;
use futures_util::{StreamExt, stream};
use shinchaku_records::{Discovered, ImportQuery};
use shinchaku_service::{Context, Error, Result, import_with_discovery};

use crate::console::frame::Frame;
use crate::console::language::LANGUAGE;
use crate::console::show::Text;

/// Where the rows go. No value can forge it, since `<` is escaped.
const ROWS: &str = "<!-- rows -->";

#[derive(Template)]
#[template(path = "discovered.html")]
struct Page<'a> {
    frame: &'a Frame,
}

#[derive(Template)]
#[template(path = "parts/discovered.html")]
struct Row {
    line: Discovered,
    /// With this line.
    totals: Totals,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    done: u64,
    watched: u64,
    troubled: u64,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/import/discover", post(discover))
}

async fn discover(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let form = &frame.form;
    let list = form.get("list").map(Into::into).or_else(|| form.file.clone().filter(|file| !file.is_empty()));
    let list = list.ok_or_else(|| Error::invalid("paste a list of addresses, or choose a file"))?;
    let query = ImportQuery { tag: form.get("tag"), ..ImportQuery::default() };
    let (language, mut totals) = (frame.language(), Totals::default());
    let rows = import_with_discovery(&context, list, query).await?.map(move |line| {
        totals.done += 1;
        totals.watched += u64::from(line.source.is_some());
        totals.troubled += u64::from(line.trouble.is_some());
        LANGUAGE.sync_scope(language, || Row { line, totals }.render())
    });
    let page = Page { frame: &frame }.render().map_err(Error::internal)?;
    let (head, tail) = page.split_once(ROWS).unwrap_or((&page, ""));
    let body = stream::iter([Ok(head.to_owned())]).chain(rows).chain(stream::iter([Ok(tail.to_owned())]));
    Ok(([("x-accel-buffering", "no")], Html(Body::from_stream(body))).into_response())
}
