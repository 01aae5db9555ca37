//! `report`.

use anyhow::Result;
use axum::http::Method;
use clap::Args;
use serde_json::value::RawValue;
use shinchaku_records::{Language, ReportFormat, ReportQuery};
use shinchaku_shared::time::{self, TypedTime};

use super::history::day;
use crate::client::Api;
use crate::commands::examples;
use crate::commands::sources::blank_or;
use crate::error::Fault;
use crate::terminal::Terminal;

/// Write a period's news by topic, each story once, under the answer of `why`
#[derive(Args)]
#[command(after_help = examples(&[
    "report",
    "report --on yesterday --tag makers --lang ja",
    "report --since 2026-08-01 --format html > report.html",
]))]
pub(crate) struct WriteReport {
    /// The day to report on: a date, `today` or `yesterday` [default: the last 24 hours]
    #[arg(long, value_name = "DATE", value_parser = day)]
    on: Option<String>,

    /// Report from then until now, as after a weekend
    #[arg(long, value_name = "DATE", conflicts_with = "on")]
    since: Option<TypedTime>,

    /// The zone of --on and of the report's times [default: SHINCHAKU_TIME_ZONE, or UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, value_parser = blank_or(time::zone))]
    time_zone: Option<String>,

    /// Only the sources with this tag
    #[arg(long)]
    tag: Option<String>,

    /// Only this topic
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// Its language [default: en]
    #[arg(long, value_parser = one_of!(Language::ALL, Language))]
    lang: Option<Language>,

    /// Its form; the HTML is one page that needs no other file
    #[arg(long, default_value = "text", value_parser = one_of!(ReportFormat::ALL, ReportFormat))]
    format: ReportFormat,
}

impl WriteReport {
    pub(crate) async fn run(self, api: &Api, terminal: &mut Terminal) -> Result<()> {
        let WriteReport { on, since, time_zone, tag, topic, lang, format } = self;
        let format = (!terminal.wants_json()).then_some(format);
        let time_zone = time::or_local_zone(time_zone);
        let zone = time::zone(time_zone.as_deref().unwrap_or("UTC")).map_err(Fault::invalid)?;
        let since = since.map(|since| since.start(&zone)).transpose().map_err(Fault::invalid)?;
        let query = ReportQuery { on, since, time_zone, tag, topic, lang, format };
        let call = api.call(Method::GET, &format!("/report?{}", serde_urlencoded::to_string(query)?));
        match format {
            Some(_) => terminal.document(&call.bytes().await?),
            None => terminal.json(&call.record::<Box<RawValue>>().await?),
        }
        Ok(())
    }
}
