//! A report in one language's words, ready for any format.

use std::collections::HashSet;
use std::time::Duration;

use jiff::tz::TimeZone;
use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, Language, Report, Section, Story};
use shinchaku_shared::time::{self, Time};
use url::Url;

use crate::wording::{self, Wording};

/// How many of the sources that were not fully observed are named.
const MOST_CAVEATS: usize = 50;
/// In characters.
pub(crate) const LONGEST_LINE: usize = 300;

/// Every text in it is plain, on one line, and free of control characters. Every link is on the web.
#[derive(Clone, Debug)]
pub struct Document {
    pub language: Language,
    pub title: String,
    pub subject: String,
    pub period: String,
    pub verdict: String,
    /// Whether every source was fully observed.
    pub complete: bool,
    /// A line for each source that was not.
    pub caveats: Vec<String>,
    pub parts: Vec<Part>,
    pub footnotes: Vec<String>,
    /// Stands before an item's other sources.
    pub also: &'static str,
}

/// One topic.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub counts: String,
    pub items: Vec<Item>,
    /// Says how many items are not listed.
    pub more: Option<String>,
}

/// One story.
#[derive(Clone, Debug)]
pub struct Item {
    pub headline: String,
    pub link: Option<String>,
    pub source: String,
    pub date: String,
    /// Its other sources, each with its link.
    pub also: Vec<(String, Option<String>)>,
}

impl Document {
    pub fn of(report: &Report) -> Document {
        let (why, wording) = (&report.why, wording::of(report.lang));
        let zone = time::zone(&report.time_zone).unwrap_or(TimeZone::UTC);
        // A whole day ends at the next midnight, but the report is that day's.
        let title = wording.title(&(why.to - Duration::from_millis(1)).in_zone(&zone));
        let missed: Vec<_> = why.sources.iter().filter(|source| !source.state.is_observed()).collect();
        let named = missed.iter().take(MOST_CAVEATS);
        let named =
            named.map(|source| format!("{}: {}", line(&source.name), line(&wording.source_state(source, &zone))));
        let unnamed = missed.len().saturating_sub(MOST_CAVEATS) as u64;
        Document {
            language: report.lang,
            subject: wording.subject(&title, distinct_stories(report), why),
            title,
            period: wording.period(&why.from.in_zone(&zone), &why.to.in_zone(&zone)),
            verdict: wording.verdict(report),
            complete: why.complete,
            caveats: named.chain((unnamed > 0).then(|| wording.more(unnamed))).collect(),
            parts: report.sections.iter().map(|section| part(section, wording, &zone)).collect(),
            footnotes: wording.footnotes(report),
            also: wording.also(),
        }
    }
}

/// A story that is listed under two topics counts once.
fn distinct_stories(report: &Report) -> u64 {
    let listed = report
        .sections
        .iter()
        .flat_map(|section| &section.entries)
        .map(|Story { entry, .. }| entry.story.unwrap_or(entry.cursor));
    listed.collect::<HashSet<_>>().len() as u64 + report.sections.iter().map(unlisted).sum::<u64>()
}

fn unlisted(section: &Section) -> u64 {
    section.stories.saturating_sub(section.entries.len() as u64)
}

fn part(section: &Section, wording: &dyn Wording, zone: &TimeZone) -> Part {
    Part {
        name: line(&section.name),
        counts: section.message.clone(),
        items: section.entries.iter().map(|story| item(story, wording, zone)).collect(),
        more: (unlisted(section) > 0).then(|| wording.more(unlisted(section))),
    }
}

fn item(Story { entry, also }: &Story, wording: &dyn Wording, zone: &TimeZone) -> Item {
    let link = web_link(&entry.link);
    let text = || entry.summary.as_ref().or(entry.content.as_ref()).map(|html| plain_text(html));
    let headline = entry.title.clone().or_else(text).map(|text| line(&text)).filter(|text| !text.is_empty());
    let name = |name: &Option<String>, link: &Option<String>| {
        let host = || Some(Url::parse(link.as_ref()?).ok()?.host_str()?.to_owned());
        line(&name.clone().or_else(host).unwrap_or_default())
    };
    Item {
        headline: headline.or_else(|| link.as_deref().map(line)).unwrap_or_else(|| wording.untitled().into()),
        source: name(&entry.source_name, &link),
        date: wording.date(&date(entry).in_zone(zone)),
        also: also.iter().map(|other| (name(&other.source_name, &other.link), web_link(&other.link))).collect(),
        link,
    }
}

/// The date that a report shows for an entry.
pub(crate) fn date(entry: &Entry) -> Time {
    entry.published.or(entry.updated).unwrap_or(entry.first_seen)
}

/// In ASCII, without credentials, spaces or angle brackets.
fn web_link(link: &Option<String>) -> Option<String> {
    let url = Url::parse(link.as_ref()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(shinchaku_shared::address::without_credentials(&url).into())
}

fn line(text: &str) -> String {
    let reorders = |character: &char| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let mut characters = joined.chars().filter(|character| !reorders(character));
    let start: String = characters.by_ref().take(LONGEST_LINE).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
