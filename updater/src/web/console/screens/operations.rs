//! Workers, queues and parked messages.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{DeadMessage, Page, Replay, Status};

use crate::Updater;
use crate::service::{Error, Result};
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::{Count, Moment, Text};
use crate::web::extract::Id;

const PARKED: &str = "/operations/parked";

#[derive(Template)]
#[template(path = "workers.html")]
struct Workers<'a> {
    frame: &'a Frame,
    status: Status,
}

#[derive(Template)]
#[template(path = "parked.html")]
struct Parked<'a> {
    frame: &'a Frame,
    messages: Page<DeadMessage>,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new()
        .route("/operations", get(workers))
        .route(PARKED, get(parked).post(replay))
        .route("/operations/parked/{id}/drop", post(discard))
}

async fn workers(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    let status = updater.status().await?;
    frame.render(&Workers { frame: &frame, status })
}

async fn parked(State(updater): State<Updater>, frame: Frame) -> Result<Response> {
    let messages = updater.dead_messages(&frame.paging()).await?;
    frame.render(&Parked { frame: &frame, messages })
}

async fn replay(State(updater): State<Updater>, mut frame: Frame) -> Result<Response> {
    let replayed = updater.replay(Replay { ids: frame.form.lines("id"), all: frame.form.has("all") }).await?;
    let Some(first) = replayed.failed.first() else { return Ok(Done::Replayed.at(PARKED)) };
    let failed = (replayed.failed.len() as u64).of("message failed again and stays", "messages failed again and stay");
    frame.refusal = Some(Error::conflict("parked", format!("{failed} parked: {}", first.cause)));
    parked(State(updater), frame).await
}

async fn discard(State(updater): State<Updater>, Id(id): Id) -> Result<Response> {
    updater.drop_dead(&id).await?;
    Ok(Done::Dropped.at(PARKED))
}
