//! Looking entries up.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use shinchaku_records::{EntryQuery, Paging};

use crate::Updater;
use crate::service::Result;
use crate::web::console::frame::Frame;
use crate::web::console::show::Entries;
use crate::web::console::show::{Moment, Text};

#[derive(Template)]
#[template(path = "entries.html")]
struct Search<'a> {
    frame: &'a Frame,
    found: Option<Entries>,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/entries", get(search))
}

async fn search(State(updater): State<Updater>, mut frame: Frame) -> Result<Response> {
    let Paging { after, limit } = frame.paging();
    let [source, tag, search] = ["source", "tag", "search"].map(|name| frame.query.get(name));
    let filtered = frame.query.has("filtered");
    let query = EntryQuery { after, limit, source, tag, search, filtered, ..EntryQuery::default() };
    let found = frame.attempt(Entries::find(&updater, query).await);
    frame.render(&Search { frame: &frame, found })
}
