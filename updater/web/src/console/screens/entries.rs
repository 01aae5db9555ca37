//! Looking entries up.

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use shinchaku_records::{EntryQuery, Paging};
use shinchaku_report::spreadsheet;
use shinchaku_service::{Context, Entries, Result};

use crate::console::frame::Frame;
use crate::console::show::{EntryList, Moment, Text};

#[derive(Template)]
#[template(path = "entries.html")]
struct Search<'a> {
    frame: &'a Frame,
    found: Option<EntryList>,
}

impl Search<'_> {
    /// Whether the text of entries is searched, which can end a page early.
    fn is_search(&self) -> bool {
        ["search", "query", "topic"].iter().any(|name| self.frame.query.has(name))
    }
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/entries", get(search)).route("/entries.csv", get(download))
}

fn wanted(frame: &Frame) -> EntryQuery {
    let [source, tag, search, query, topic] =
        ["source", "tag", "search", "query", "topic"].map(|name| frame.query.get(name));
    let [filtered, once] = ["filtered", "once"].map(|name| frame.query.has(name));
    EntryQuery { source, tag, search, query, topic, filtered, once, ..EntryQuery::default() }
}

async fn search(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let Paging { after, limit } = frame.paging();
    let query = EntryQuery { after, limit, ..wanted(&frame) };
    let found = frame.attempt(EntryList::find(&context, query).await);
    // A query that is still being typed is often wrong, and a browser would log each such answer as an error.
    let is_preview = frame.query.has("preview");
    frame.query.set("preview", "");
    let mut response = frame.render(&Search { frame: &frame, found })?;
    if is_preview {
        *response.status_mut() = StatusCode::OK;
    }
    Ok(response)
}

/// All that the search finds, newest first, a page at a time.
async fn download(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let query = EntryQuery { newest_first: true, ..wanted(&frame) };
    // A wrong query is refused before the file begins.
    Entries::new(&context).list(&EntryQuery { limit: Some(1), ..query.clone() }).await?;
    let pages = stream::try_unfold((context, Some(query)), |(context, query)| async move {
        let Some(query) = query else { return Result::Ok(None) };
        let page = Entries::new(&context).list(&query).await?;
        let rows: Vec<u8> = page.items.iter().flat_map(spreadsheet::row).collect();
        Ok(Some((rows, (context, page.more.then_some(EntryQuery { after: Some(page.next), ..query })))))
    });
    let headers =
        [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, "attachment; filename=entries.csv")];
    Ok((headers, Body::from_stream(stream::iter([Ok(spreadsheet::header())]).chain(pages))).into_response())
}
