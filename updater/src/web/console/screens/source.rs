//! One source: how it is doing, and the evidence.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde_json::Map;
use shinchaku_records::{Page, Paging, Poll, RobotsRecord, Source, SourceState, WhyQuery};
use shinchaku_shared::ids::PollId;

use crate::Updater;
use crate::service::Result;
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::{Action, Count, Moment, Text};
use crate::web::console::show::{Chart, percent};
use crate::web::extract::Id;

/// How many records are read for the chart. Those of child sitemaps are among them.
const CHARTED: u32 = 300;
/// A robots.txt may be long.
const ROBOTS_FILES: u32 = 5;

#[derive(Template)]
#[template(path = "source.html")]
struct Summary<'a> {
    frame: &'a Frame,
    source: Source,
    state: Option<SourceState>,
    chart: Option<Chart>,
    log: Page<Poll>,
}

#[derive(Template)]
#[template(path = "robots.html")]
struct Robots<'a> {
    frame: &'a Frame,
    source: Source,
    files: Page<RobotsRecord>,
}

impl Summary<'_> {
    /// The length of a bar, in percent of the longer of the window and the interval.
    fn length(&self, seconds: &u64) -> f32 {
        percent(*seconds, self.source.window_seconds.max(self.source.interval_seconds).unwrap_or(0))
    }
}

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/sources/{id}", get(summary))
        .route("/sources/{id}/robots", get(robots))
        .route("/sources/{id}/poll", post(poll))
        .route("/sources/{id}/pause", post(|updater, id| set_paused(updater, id, true)))
        .route("/sources/{id}/resume", post(|updater, id| set_paused(updater, id, false)))
}

async fn summary(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = updater.source(&id).await?;
    let state = updater.why(&WhyQuery { source: Some(id.clone()), ..WhyQuery::default() }).await?.sources.pop();
    let charted = updater.poll_log(Some(&id), &Paging { after: None, limit: Some(CHARTED) }, true).await?;
    let log = updater.poll_log(Some(&id), &frame.paging(), true).await?;
    frame.render(&Summary { frame: &frame, source, state, chart: Chart::of(charted.items), log })
}

async fn robots(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = updater.source(&id).await?;
    let files = updater.robots_files(&id, &Paging { limit: Some(ROBOTS_FILES), ..frame.paging() }).await?;
    frame.render(&Robots { frame: &frame, source, files })
}

pub(super) async fn poll(State(updater): State<Updater>, Id(id): Id) -> Result<Response> {
    let (source, asked) = (updater.source(&id).await?, updater.ask_poll(&id).await?);
    Ok(if ends_soon(&updater, asked).await? { Done::Polled } else { Done::Asked }.at(&home(&source)))
}

async fn set_paused(State(updater): State<Updater>, Id(id): Id, paused: bool) -> Result<Response> {
    let source = updater.edit_source(&id, Map::from_iter([("paused".into(), paused.into())])).await?;
    Ok(Redirect::to(&home(&source)).into_response())
}

/// Waits some seconds for a poll, so that the next screen can show it.
pub(super) async fn ends_soon(updater: &Updater, poll: PollId) -> Result<bool> {
    Ok(!updater.wait_for_polls(&[poll]).await?.done.is_empty())
}

pub(super) fn home(source: &Source) -> String {
    format!("/sources/{}", source.id)
}
