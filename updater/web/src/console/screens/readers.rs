//! The readers, which of them see a source, and a push source's mail address.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{Page, Reader, Share, Sharing, Source};
use shinchaku_service::{Context, Mailboxes, Readers, Result, Sources};

use super::source::home;
use crate::console::frame::{Done, Frame};
use crate::console::show::Text;
use crate::extract::Id;

const READERS: &str = "/operations/readers";

#[derive(Template)]
#[template(path = "readers.html")]
struct List<'a> {
    frame: &'a Frame,
    readers: Page<Reader>,
}

#[derive(Template)]
#[template(path = "sharing.html")]
struct SharingScreen<'a> {
    frame: &'a Frame,
    source: Source,
    everyone: bool,
    /// Each reader's name, and whether it sees the source.
    readers: Vec<(String, bool)>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new()
        .route(READERS, get(list).post(remove))
        .route("/sources/{id}/readers", get(sharing_screen).post(share))
        .route("/sources/{id}/mail-address", post(replace_address))
}

async fn list(State(context): State<Context>, frame: Frame) -> Result<Response> {
    let readers = Readers::new(&context).page(&frame.paging()).await?;
    frame.render(&List { frame: &frame, readers })
}

async fn remove(State(context): State<Context>, frame: Frame) -> Result<Response> {
    Readers::new(&context).remove(frame.form.text("name")).await?;
    Ok(Done::Saved.at(READERS))
}

async fn sharing_screen(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let source = Sources::new(&context).get(&id).await?;
    let Sharing { everyone, shared_with, hidden_from, .. } = Readers::new(&context).sharing(&id).await?;
    let sees = |name: &String| shared_with.contains(name) || (everyone && !hidden_from.contains(name));
    let readers = Readers::new(&context).list().await?;
    let readers = readers.iter().map(|reader| (reader.name.clone(), sees(&reader.name))).collect();
    frame.render(&SharingScreen { frame: &frame, source, everyone, readers })
}

async fn share(State(context): State<Context>, Id(id): Id, frame: Frame) -> Result<Response> {
    let share = Share { shared: frame.form.has("shared"), reader: frame.form.get("reader") };
    let sharing = Readers::new(&context).share(&id, share).await?;
    Ok(Done::Saved.at(&format!("/sources/{}/readers", sharing.source)))
}

async fn replace_address(State(context): State<Context>, Id(id): Id) -> Result<Response> {
    Ok(Done::Saved.at(&home(&Mailboxes::new(&context).replace(&id).await?)))
}
