//! The report: on the screen, as a file, and each day by mail or chat.

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use shinchaku_records::{Event, Language, NewNotification, ReportFormat, ReportQuery, SavedTopic};
use shinchaku_report::Document;
use shinchaku_service::{Context, Notifications, Reports, Result, Topics};
use shinchaku_shared::time;
use url::Url;

use super::add::is_typed_private;
use super::deliveries::DELIVERIES;
use crate::api::report::written;
use crate::console::frame::{Done, Frame};
use crate::console::show::Text;

#[derive(Template)]
#[template(path = "report.html")]
struct Screen<'a> {
    frame: &'a Frame,
    topics: Vec<SavedTopic>,
    report: Option<Document>,
}

impl Screen<'_> {
    fn is_in(&self, code: &str) -> bool {
        language(self.frame).as_str() == code
    }
}

pub(super) fn routes() -> Router<Context> {
    Router::new().route("/report", get(show).post(schedule))
}

/// A report may be for colleagues who read another language than the browser's.
fn language(frame: &Frame) -> Language {
    frame.query.text("lang").parse().unwrap_or(frame.language())
}

/// With `format`, the answer is a file.
async fn show(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let [on, tag, topic] = ["on", "tag", "topic"].map(|name| frame.query.get(name));
    let query = ReportQuery { on, tag, topic, lang: Some(language(&frame)), ..ReportQuery::default() };
    let report = Reports::new(&context).get(&query).await;
    if let (Ok(report), Ok(format)) = (&report, frame.query.text("format").parse::<ReportFormat>()) {
        let extension = match format {
            ReportFormat::Text => "txt",
            ReportFormat::Markdown => "md",
            ReportFormat::Html => "html",
        };
        let day = time::Time(report.why.to.0 - 1).local().date();
        let name = format!("attachment; filename=report-{day}.{extension}");
        return Ok(([(CONTENT_DISPOSITION, name)], written(report, format)).into_response());
    }
    let report = frame.attempt(report).as_ref().map(Document::of);
    let topics = Topics::new(&context).all().await?;
    frame.render(&Screen { frame: &frame, topics, report })
}

/// Has the report that is on the screen sent each day.
async fn schedule(State(context): State<Context>, mut frame: Frame) -> Result<Response> {
    let url = frame.form.text("url").to_owned();
    // A mail server's address has a scheme that is not the web's.
    let host = Url::parse(&url).ok().and_then(|url| url.host_str().map(|host| format!("http://{host}")));
    let request = NewNotification {
        allow_private: is_typed_private(host.as_deref().unwrap_or(&url)),
        url,
        on: vec![Event::Report],
        at: frame.form.get("at"),
        lang: Some(language(&frame)),
        tags: frame.query.get("tag").into_iter().collect(),
        topic: frame.query.get("topic"),
        ..NewNotification::default()
    };
    match frame.attempt(Notifications::new(&context).add(request).await) {
        Some(_) => Ok(Done::Scheduled.at(DELIVERIES)),
        None => show(State(context), frame).await,
    }
}
