//! Entries as server-sent events.

use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Sse};
use futures_util::{StreamExt, stream};
use shinchaku_records::{EntryQuery, Scope};
use shinchaku_service::{Context, Entries, Result};

use crate::extract::Query;
use crate::route::{Route, api};

pub(crate) fn routes() -> Vec<Route> {
    vec![
        api("GET /events", "follow_entries", "Entries as server-sent events, each with its cursor as its id", events)
            .scopes(&[Scope::Read])
            .query::<EntryQuery>()
            .header("Last-Event-ID", "The cursor to go on after; it goes before `after`.")
            .gives_text(["text/event-stream"]),
    ]
}

async fn events(
    State(context): State<Context>,
    headers: HeaderMap,
    Query(mut query): Query<EntryQuery>,
) -> Result<impl IntoResponse> {
    // A client that reconnects repeats its first query, so the header is the later of the two.
    let resumed = headers.get("last-event-id").map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    query.after = resumed.into_iter().chain(query.after).find(|cursor| !cursor.is_empty());
    let from_now = query.after.is_none();
    let (start, entries) = Entries::new(&context).follow(query).await?;
    // An id without data is no event, but lets a client resume even if it is cut off before the first entry.
    let opening = if from_now { Event::default().id(start.to_string()) } else { Event::default().comment("resumed") };
    let events = entries.map(|entry| Event::default().id(entry.cursor.to_string()).json_data(entry));
    // A connection over which nothing is sent would be closed as idle.
    let keep_alive = KeepAlive::new().interval((context.settings().client_timeout / 2).min(Duration::from_secs(15)));
    let events = Sse::new(stream::iter([Ok(opening)]).chain(events)).keep_alive(keep_alive);
    // nginx would otherwise hold events back.
    Ok(([("x-accel-buffering", "no")], events))
}
