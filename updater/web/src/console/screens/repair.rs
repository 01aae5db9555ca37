//! Repairing a source after a redesign or a move, and reviewing one that is doubtful.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::Map;
use shinchaku_records::{Discovery, Entry, Proposal, Repair, Source};
use shinchaku_service::{Context, Discoveries, Entries, Result, Sources};

use super::source::{home, poll};
use crate::console::frame::{Done, Frame};
use crate::console::show::{Count, Text};
use crate::extract::Id;

/// How many of the entries of a doubtful source are shown.
const WATCHED_ROWS: usize = 5;

#[derive(Template)]
#[template(path = "repair.html")]
struct Proposals<'a> {
    frame: &'a Frame,
    source: Source,
    /// The newest entries of a doubtful source.
    watched: Vec<Entry>,
    repair: Option<Repair>,
}

impl Proposals<'_> {
    fn has_proposals(&self) -> bool {
        self.repair.as_ref().is_some_and(|repair| !repair.proposals.is_empty())
    }

    fn is_present_way(&self, Proposal { candidate, moved, .. }: &Proposal) -> bool {
        !moved && candidate.kind == self.source.kind && candidate.select == self.source.options.select
    }
}

pub(super) fn routes() -> Router<Context> {
    Router::new()
        .route("/sources/{id}/repair", get(begin).post(propose))
        .route("/sources/{id}/apply", post(apply))
        .route("/sources/{id}/trust", post(trust))
}

async fn show(context: &Context, frame: &Frame, source: Source, repair: Option<Repair>) -> Result<Response> {
    let watched = match source.doubt {
        Some(_) => Entries::new(context).newest_by_date(source.id, WATCHED_ROWS).await?,
        None => Vec::new(),
    };
    frame.render(&Proposals { frame, source, watched, repair })
}

async fn begin(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    show(&context, &frame, Sources::new(&context).get(&id).await?, None).await
}

async fn propose(State(context): State<Context>, Id(id): Id, mut frame: Frame) -> Result<Response> {
    let (source, moved) = (Sources::new(&context).get(&id).await?, frame.form.get("moved"));
    let proposed = |Discovery { candidates, tried, .. }| {
        let proposals =
            candidates.into_iter().map(|candidate| Proposal { candidate, known: 0, moved: moved.is_some() });
        Repair { proposals: proposals.collect(), tried }
    };
    let repair = match frame.form.get("select") {
        Some(select) => Discoveries::new(&context).try_selector(&id, moved.as_deref(), select).await.map(proposed),
        None => Discoveries::new(&context).repair(&id).await,
    };
    let repair = frame.attempt(repair);
    show(&context, &frame, source, repair).await
}

async fn trust(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    let source = Sources::new(&context).edit(&id, Map::from_iter([("trust".into(), true.into())])).await?;
    Ok(Done::Trusted.at(&home(&source)))
}

async fn apply(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let mut patch = Map::from_iter(["kind", "select"].map(|name| (name.to_owned(), frame.form.get(name).into())));
    patch.extend(frame.form.get("moved").map(|url| ("url".to_owned(), url.into())));
    patch.extend(frame.form.get("site").map(|site| ("site".to_owned(), site.into())));
    patch.extend(frame.form.has("trust").then(|| ("trust".to_owned(), true.into())));
    patch.insert("plain_polls".into(), (!frame.form.has("render")).into());
    // They were chosen for the rows of the old list.
    patch.extend(["select_link", "select_title", "select_date"].map(|name| (name.to_owned(), ().into())));
    let source = Sources::new(&context).edit(&id, patch).await?;
    if source.options.external {
        return Ok(Done::Saved.at(&home(&source)));
    }
    poll(State(context), Id(source.id.to_string())).await
}
