//! Entries as server-sent events.

use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use shinchaku_records::EntryQuery;

use crate::Updater;
use crate::service::Result;
use crate::web::extract::Query;

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/events", get(events))
}

async fn events(
    State(updater): State<Updater>,
    headers: HeaderMap,
    Query(mut query): Query<EntryQuery>,
) -> Result<impl IntoResponse> {
    // A client that reconnects repeats its first query, so the header is the later of the two.
    let resumed = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    query.after = resumed.into_iter().chain(query.after).find(|cursor| !cursor.is_empty());
    let from_now = query.after.is_none();
    let (start, entries) = updater.events(query).await?;
    // An id without data is no event, but lets a client resume even if it is cut off before the first entry.
    let opening = if from_now { Event::default().id(start.to_string()) } else { Event::default().comment("resumed") };
    let events = entries.map(|entry| Event::default().id(entry.cursor.to_string()).json_data(entry));
    let events = Sse::new(stream::iter([Ok(opening)]).chain(events)).keep_alive(KeepAlive::default());
    // nginx would otherwise hold events back.
    Ok(([("x-accel-buffering", "no")], events))
}
