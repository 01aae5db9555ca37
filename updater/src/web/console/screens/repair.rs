//! Repairing a source after a redesign or a move.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::Map;
use shinchaku_records::{Discovery, Proposal, Repair, Source};

use super::source::{home, poll};
use crate::Updater;
use crate::service::Result;
use crate::web::console::frame::{Done, Frame};
use crate::web::console::show::{Count, Text};
use crate::web::extract::Id;

#[derive(Template)]
#[template(path = "repair.html")]
struct Proposals<'a> {
    frame: &'a Frame,
    source: Source,
    repair: Option<Repair>,
}

impl Proposals<'_> {
    fn has_proposals(&self) -> bool {
        self.repair.as_ref().is_some_and(|repair| !repair.proposals.is_empty())
    }
}

pub(super) fn routes() -> Router<Updater> {
    Router::new().route("/sources/{id}/repair", get(begin).post(propose)).route("/sources/{id}/apply", post(apply))
}

async fn begin(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = updater.source(&id).await?;
    frame.render(&Proposals { frame: &frame, source, repair: None })
}

async fn propose(State(updater): State<Updater>, Id(id): Id, mut frame: Frame) -> Result<Response> {
    let (source, moved) = (updater.source(&id).await?, frame.form.get("moved"));
    let proposed = |Discovery { candidates, tried }| {
        let proposals =
            candidates.into_iter().map(|candidate| Proposal { candidate, known: 0, moved: moved.is_some() });
        Repair { proposals: proposals.collect(), tried }
    };
    let repair = match frame.form.get("select") {
        Some(select) => updater.try_selector(&id, moved.as_deref(), select).await.map(proposed),
        None => updater.repair(&id).await,
    };
    let repair = frame.attempt(repair);
    frame.render(&Proposals { frame: &frame, source, repair })
}

async fn apply(State(updater): State<Updater>, Id(id): Id, frame: Frame) -> Result<Response> {
    let mut patch = Map::from_iter(["kind", "select"].map(|name| (name.to_owned(), frame.form.get(name).into())));
    patch.extend(frame.form.get("moved").map(|url| ("url".to_owned(), url.into())));
    let source = updater.edit_source(&id, patch).await?;
    if source.options.external {
        return Ok(Done::Saved.at(&home(&source)));
    }
    poll(State(updater), Id(source.id.to_string())).await
}
