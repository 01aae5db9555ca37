//! The report: a period's news by topic.

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::SourceId;
use shinchaku_shared::time::Time;
use shinchaku_shared::words;
use utoipa::{IntoParams, ToSchema};

use crate::{Entry, Why};

words! {
    /// The language of a report, or of the console.
    #[derive(Default, ToSchema)]
    pub enum Language {
        #[default]
        English = "en",
        Japanese = "ja",
    }
}

words! {
    /// How a report is written for people.
    #[derive(ToSchema)]
    pub enum ReportFormat {
        Text = "text",
        Markdown = "markdown",
        Html = "html",
    }
}

/// The query of `GET /api/v1/report`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default)]
pub struct ReportQuery {
    /// A day, such as `2026-08-04`; the last 24 hours unless this or `since` is given.
    pub on: Option<String>,
    /// The start of a period that ends now.
    pub since: Option<Time>,
    /// The zone of that day and of the report's times; the setting `TIME_ZONE` unless given.
    pub time_zone: Option<String>,
    /// Only the sources with this tag.
    pub tag: Option<String>,
    /// Only this topic.
    pub topic: Option<String>,
    #[param(inline)]
    pub lang: Option<Language>,
    /// The answer is JSON unless this is given.
    #[param(inline)]
    pub format: Option<ReportFormat>,
}

/// What was first seen in a period, and how far that can be believed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub why: Why,
    pub time_zone: String,
    pub lang: Language,
    /// How many entries are news, and were tried on each topic.
    pub new: u64,
    /// How many were left out as no news: they were there before their source was watched.
    pub backlog: u64,
    /// How many of the new entries are in no section.
    pub unmatched: u64,
    /// One for each topic. Without topics, one holds all the news.
    pub sections: Vec<Section>,
}

/// The news of one topic.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Section {
    pub name: String,
    pub query: Option<String>,
    /// How many entries matched, reprints included.
    pub matched: u64,
    /// How many stories they tell. `entries` lists the first 500.
    pub stories: u64,
    /// Such as "0 of 214 new entries matched; 2 sources were not observed".
    pub message: String,
    pub entries: Vec<Story>,
}

/// Of the period's entries that tell a story, the one with the earliest date.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Story {
    #[serde(flatten)]
    pub entry: Entry,
    /// Where else it was told.
    pub also: Vec<Reprint>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Reprint {
    pub source: SourceId,
    pub source_name: Option<String>,
    pub link: Option<String>,
}

/// When and how a notification gets its daily report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportSchedule {
    /// The time of day, such as `07:30`.
    pub at: String,
    pub time_zone: String,
    pub lang: Language,
}
