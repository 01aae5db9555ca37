//! A source's output feed.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use shinchaku_records::{Feed, NewFeed, Source};

use super::source::home;
use crate::Updater;
use crate::service::Result;
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::Text;
use crate::web::extract::Id;

#[derive(Template)]
#[template(path = "feed.html")]
struct Addresses<'a> {
    frame: &'a Frame,
    source: Source,
    feed: Option<Feed>,
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/sources/{id}/feed", get(show).post(make)).route("/sources/{id}/feed/revoke", post(revoke))
}

async fn show(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = updater.source(&id).await?;
    let feed = updater.feed_of(source.id).await?;
    frame.render(&Addresses { frame: &frame, source, feed })
}

async fn make(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    updater.add_feed(NewFeed { source: Some(id), ..NewFeed::default() }).await?;
    Ok(Redirect::to(&frame.path).into_response())
}

async fn revoke(State(updater): State<Updater>, Id(id): Id) -> Result<Response> {
    let source = updater.source(&id).await?;
    if let Some(feed) = updater.feed_of(source.id).await? {
        updater.remove_feed(&feed.id).await?;
    }
    Ok(Done::Revoked.at(&format!("{}/feed", home(&source))))
}
