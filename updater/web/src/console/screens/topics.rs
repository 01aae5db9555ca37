//! Topics: what each has found lately, and a form with a preview.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::response::Response;
use axum::routing::{get, post};
use shinchaku_records::{ReportQuery, SavedTopic, Section};
use shinchaku_service::{Context, Reports, Result, Topics};

use crate::console::frame::{Done, Frame};
use crate::console::show::Text;

const TOPICS: &str = "/topics";

#[derive(Template)]
#[template(path = "topics.html")]
struct TopicList<'a> {
    frame: &'a Frame,
    /// Those of the last 24 hours.
    sections: Vec<Section>,
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route(TOPICS, get(begin).post(save)).route("/topics/remove", post(remove))
}

/// A link may fill the form in.
async fn begin(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    frame.form = frame.query.clone();
    list(&context, frame).await
}

async fn list(context: &Context, frame: Frame) -> Result<Response> {
    let mut sections = Vec::new();
    if !Topics::new(context).all().await?.is_empty() {
        let query = ReportQuery { lang: Some(frame.language()), ..ReportQuery::default() };
        sections = Reports::new(context).get(&query).await?.sections;
    }
    frame.render(&TopicList { frame: &frame, sections })
}

async fn save(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let topic = SavedTopic { name: frame.form.text("name").into(), query: frame.form.text("query").into() };
    match frame.attempt(Topics::new(&context).put(topic).await) {
        Some(_) => Ok(Done::Saved.at(TOPICS)),
        None => list(&context, frame).await,
    }
}

async fn remove(State(context): State<Context>, frame: Frame) -> Result<Response> {
    Topics::new(&context).remove(frame.form.text("name")).await?;
    Ok(Done::TopicRemoved.at(TOPICS))
}
