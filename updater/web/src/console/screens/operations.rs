//! Workers, queues and parked messages.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{DeadMessage, Page, Replay, Status};
use shinchaku_service::{Context, Error, Health, ParkedMessages, Result};

use crate::console::frame::{Done, Frame};
use crate::console::show::{Count, Moment, Text};
use crate::extract::Id;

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

pub(super) fn routes() -> Router<Context> {
    Router::new()
        .route("/operations", get(workers))
        .route(PARKED, get(parked).post(replay))
        .route("/operations/parked/{id}/drop", post(discard))
}

async fn workers(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let status = Health::new(&context).status().await?;
    frame.render(&Workers { frame: &frame, status })
}

async fn parked(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let messages = ParkedMessages::new(&context).list(&frame.paging()).await?;
    frame.render(&Parked { frame: &frame, messages })
}

async fn replay(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let replayed = ParkedMessages::new(&context)
        .replay(Replay { ids: frame.form.lines("id"), all: frame.form.has("all") })
        .await?;
    let Some(first) = replayed.failed.first() else { return Ok(Done::Replayed.at(PARKED)) };
    let failed = (replayed.failed.len() as u64).of("message failed again and stays", "messages failed again and stay");
    frame.refusal = Some(Error::conflict("parked", format!("{failed} parked: {}", first.cause)));
    parked(State(context), frame).await
}

async fn discard(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    ParkedMessages::new(&context).discard(&id).await?;
    Ok(Done::Dropped.at(PARKED))
}
