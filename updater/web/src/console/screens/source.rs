//! One source: how it is doing, and the evidence.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde_json::Map;
use shinchaku_records::{Page, Paging, Poll, PollRequest, RobotsRecord, Source, SourceState, WhyQuery};
use shinchaku_service::{Audits, Context, Observations, Polls, Result, Sources};
use shinchaku_shared::ids::PollId;

use crate::console::frame::{Done, Frame};
use crate::console::show::{Action, Chart, Count, Moment, Text, percent};
use crate::extract::Id;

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

pub(super) fn routes() -> Router<Context> {
    Router::new()
        .route("/sources/{id}", get(summary))
        .route("/sources/{id}/robots", get(robots))
        .route("/sources/{id}/poll", post(poll))
        .route("/sources/{id}/audit", post(audit))
        .route("/sources/{id}/pause", post(|context, id| set_paused(context, id, true)))
        .route("/sources/{id}/resume", post(|context, id| set_paused(context, id, false)))
}

async fn summary(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let state = Observations::new(&context)
        .why(&WhyQuery { source: Some(id.clone()), ..WhyQuery::default() })
        .await?
        .sources
        .pop();
    let charted = Polls::new(&context).log(Some(&id), &Paging { after: None, limit: Some(CHARTED) }, true).await?;
    let log = Polls::new(&context).log(Some(&id), &frame.paging(), true).await?;
    frame.render(&Summary { frame: &frame, source, state, chart: Chart::of(charted.items), log })
}

async fn robots(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let files = Polls::new(&context).robots_files(&id, &Paging { limit: Some(ROBOTS_FILES), ..frame.paging() }).await?;
    frame.render(&Robots { frame: &frame, source, files })
}

pub(super) async fn poll(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    let (source, asked) = (Sources::new(&context).get(&id).await?, Polls::new(&context).ask(&id).await?);
    Ok(if ends_soon(&context, asked).await? { Done::Polled } else { Done::Asked }.at(&home(&source)))
}

async fn audit(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    Audits::new(&context).ask(PollRequest { sources: vec![source.id], all: false }).await?;
    Ok(Done::Auditing.at(&home(&source)))
}

async fn set_paused(State(context): State<Context>, Id(id): Id, paused: bool) -> Result<Response> {
    let source = Sources::new(&context).edit(&id, Map::from_iter([("paused".into(), paused.into())])).await?;
    Ok(Redirect::to(&home(&source)).into_response())
}

/// Waits some seconds for a poll, so that the next screen can show it.
pub(super) async fn ends_soon(context: &Context, poll: PollId) -> Result<bool> {
    Ok(!Polls::new(context).wait_for(&[poll]).await?.done.is_empty())
}

pub(super) fn home(source: &Source) -> String {
    format!("/sources/{}", source.id)
}
