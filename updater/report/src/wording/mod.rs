//! Every sentence of a report, in each language.

mod english;
mod japanese;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use shinchaku_records::{Language, Report, SourceState, Why};

/// What a language must be able to say.
pub trait Wording {
    fn title(&self, day: &ZonedDateTime) -> String;
    fn period(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> String;
    /// The title and the gist, for a mail's subject.
    fn subject(&self, title: &str, stories: u64, why: &Why) -> String;
    /// Whether there is news, and whether "nothing" can be believed.
    fn verdict(&self, report: &Report) -> String;
    /// What happened to one source.
    fn source_state(&self, source: &SourceState, zone: &TimeZone) -> String;
    /// The name of the one section of a report without topics.
    fn all_news(&self) -> &'static str;
    /// Tells a section's zeros apart: nothing came, nothing matched, or not everything was seen.
    fn section_counts(&self, matched: u64, new: u64, why: &Why) -> String;
    /// An entry's date, with its time unless that is midnight, which is what a date without a time is read as.
    fn date(&self, time: &ZonedDateTime) -> String;
    fn untitled(&self) -> &'static str;
    /// Stands before the other sources of a story.
    fn also(&self) -> &'static str;
    /// Says that a list goes on.
    fn more(&self, count: u64) -> String;
    /// What the report leaves out.
    fn footnotes(&self, report: &Report) -> Vec<String>;
}

pub fn of(language: Language) -> &'static dyn Wording {
    match language {
        Language::English => &english::English,
        Language::Japanese => &japanese::Japanese,
    }
}

/// How many sources were not fully observed.
fn unobserved(why: &Why) -> u64 {
    why.sources.iter().filter(|source| !source.state.is_observed()).count() as u64
}

fn is_midnight(time: &ZonedDateTime) -> bool {
    time.time() == jiff::civil::Time::midnight()
}
