//! Today: what is new, and what is broken.

use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{EntryQuery, Paging, PollRequest, Status, WhyQuery};
use shinchaku_service::{Context, Entries, Health, Observations, Overview, Polls, Result};
use shinchaku_shared::ids::Cursor;

use crate::console::frame::{Done, Frame};
use crate::console::show::{Action, Count, EntryList, Moment, Text};

const LATEST: u32 = 30;
const MOST_PROBLEMS: usize = 10;
/// How long the script's request is held when nothing arrives. The problems on the screen are at most this old.
const LONGEST_HOLD: Duration = Duration::from_secs(15);

#[derive(Template)]
#[template(path = "today.html")]
struct Today<'a> {
    frame: &'a Frame,
    seen: Cursor,
    overview: Overview,
    status: Status,
    entries: EntryList,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/", get(show)).route("/poll", post(poll_all))
}

/// With `seen`, the last cursor when the screen was made, the answer waits for another entry.
async fn show(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let seen = Entries::new(&context).last_cursor_unless(frame.query.text("seen").parse().ok(), LONGEST_HOLD).await?;
    let (last_day, no_rows) = (WhyQuery::default(), Paging { after: None, limit: Some(0) });
    // In turn, so that an open Today holds one of the database's few connections.
    let (overview, status) =
        (Observations::new(&context).overview(&last_day, &no_rows).await?, Health::new(&context).status().await?);
    let entries = EntryList::find(&context, EntryQuery { limit: Some(LATEST), ..EntryQuery::default() }).await?;
    frame.render(&Today { frame: &frame, seen, overview, status, entries })
}

async fn poll_all(State(context): State<Context>) -> Result<Response> {
    Polls::new(&context).ask_many(PollRequest { sources: Vec::new(), all: true }).await?;
    Ok(Done::Asked.at("/"))
}
