//! The report.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use shinchaku_records::{Report, ReportFormat, ReportQuery, Scope};
use shinchaku_report::Document;
use shinchaku_service::{Context, Reports, Result};

use crate::extract::Query;
use crate::route::{JSON, Route, api, plain, record};

pub(crate) fn routes() -> Vec<Route> {
    let [text, markdown, html] = ["text/plain", "text/markdown", "text/html"].map(|name| (name, plain::<String>()));
    vec![
        api("GET /report", "report", "A period's news by topic, under the answer of why", report)
            .scopes(&[Scope::Read])
            .query::<ReportQuery>()
            .response("200", "Done.", [(JSON, record::<Report>()), text, markdown, html]),
    ]
}

async fn report(State(context): State<Context>, Query(query): Query<ReportQuery>) -> Result<Response> {
    let report = Reports::new(&context).get(&query).await?;
    Ok(query.format.map_or_else(|| Json(&report).into_response(), |format| written(&report, format)))
}

pub(crate) fn written(report: &Report, format: ReportFormat) -> Response {
    let media_type = match format {
        ReportFormat::Text => "text/plain; charset=utf-8",
        ReportFormat::Markdown => "text/markdown; charset=utf-8",
        ReportFormat::Html => "text/html; charset=utf-8",
    };
    ([(CONTENT_TYPE, media_type)], Document::of(report).write(format)).into_response()
}
