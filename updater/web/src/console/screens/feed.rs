//! A source's output feed.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use shinchaku_records::{Feed, NewFeed, Source};
use shinchaku_service::{Context, OutputFeeds, Result, Sources};

use super::source::home;
use crate::console::frame::{Done, Frame};
use crate::console::show::Text;
use crate::extract::Id;

#[derive(Template)]
#[template(path = "feed.html")]
struct Addresses<'a> {
    frame: &'a Frame,
    source: Source,
    feed: Option<Feed>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/sources/{id}/feed", get(show).post(make)).route("/sources/{id}/feed/revoke", post(revoke))
}

async fn show(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let feed = OutputFeeds::new(&context).of_source(source.id).await?;
    frame.render(&Addresses { frame: &frame, source, feed })
}

async fn make(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    OutputFeeds::new(&context).add(NewFeed { source: Some(id), ..NewFeed::default() }).await?;
    Ok(Redirect::to(&frame.path).into_response())
}

async fn revoke(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    if let Some(feed) = OutputFeeds::new(&context).of_source(source.id).await? {
        OutputFeeds::new(&context).remove(&feed.id).await?;
    }
    Ok(Done::Revoked.at(&format!("{}/feed", home(&source))))
}
