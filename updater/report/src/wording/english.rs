//! The report in English.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use shinchaku_records::{Report, SourceState, Why};
use shinchaku_shared::figures::count;

use super::{Wording, is_midnight, unobserved};

pub(super) struct English;

fn entries(number: u64) -> String {
    count(number, "new entry", "new entries")
}

fn observation(why: &Why) -> String {
    match (unobserved(why), why.sources.len()) {
        (_, 0) => "no source was watched".into(),
        (0, _) => "every source was observed".into(),
        (missed, _) => format!("{} not observed", count(missed, "source was", "sources were")),
    }
}

impl Wording for English {
    fn title(&self, day: &ZonedDateTime) -> String {
        day.strftime("News report, %a %-d %B %Y").to_string()
    }

    fn period(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> String {
        format!("From {} to {}", from.strftime("%Y-%m-%d %H:%M %Z"), to.strftime("%Y-%m-%d %H:%M %Z"))
    }

    fn subject(&self, title: &str, stories: u64, why: &Why) -> String {
        let news = if stories == 0 { "nothing to report".into() } else { count(stories, "story", "stories") };
        if why.complete { format!("{title}: {news}") } else { format!("{title}: {news}; {}", observation(why)) }
    }

    fn verdict(&self, report: &Report) -> String {
        let (why, new) = (&report.why, entries(report.new));
        // `why` does not count what a source held when it was first read, whatever its date.
        match report.new.saturating_sub(why.new) {
            0 => why.message.clone(),
            held => format!(
                "There is news: {new}, {held} of them found when a source was first read; {}.",
                observation(why)
            ),
        }
    }

    fn source_state(&self, source: &SourceState, _: &TimeZone) -> String {
        source.message.clone()
    }

    fn all_news(&self) -> &'static str {
        "All news"
    }

    fn section_counts(&self, matched: u64, new: u64, why: &Why) -> String {
        let counts = if new == 0 { "No new entries".into() } else { format!("{matched} of {} matched", entries(new)) };
        if matched > 0 && why.complete { counts } else { format!("{counts}; {}", observation(why)) }
    }

    fn date(&self, time: &ZonedDateTime) -> String {
        time.strftime(if is_midnight(time) { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M %Z" }).to_string()
    }

    fn untitled(&self) -> &'static str {
        "(no title)"
    }

    fn also(&self) -> &'static str {
        "Also in"
    }

    fn more(&self, count: u64) -> String {
        format!("… and {count} more.")
    }

    fn footnotes(&self, report: &Report) -> Vec<String> {
        let backlog = count(report.backlog, "older entry", "older entries");
        let notes = [
            (report.unmatched, format!("Not listed: {} that matched no topic.", entries(report.unmatched))),
            (report.backlog, format!("Not listed: {backlog} found when a source was first read.")),
        ];
        notes.into_iter().filter(|(number, _)| *number > 0).map(|(_, note)| note).collect()
    }
}
