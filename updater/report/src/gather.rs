//! Sorting a period's entries into the sections of a report.

use std::cmp::Reverse;
use std::collections::HashMap;

use shinchaku_parser::plain_text;
use shinchaku_records::{Entry, Language, Report, Reprint, SavedTopic, Section, Story, Why};
use shinchaku_rules::filter::Filter;
use shinchaku_rules::query::{Query, Searchable};
use shinchaku_shared::ids::Cursor;

use crate::document::{LONGEST_LINE, date};
use crate::wording::{self, Wording};

/// How many stories a section lists. The rest are counted.
const MOST_STORIES: usize = 500;
/// How many other places a story names.
const MOST_REPRINTS: usize = 20;
/// How many bytes of HTML the entries of one report carry. Later entries come without `summary` and `content`.
const TEXT_BUDGET: usize = 8 << 20;

/// A report that is being put together, from entries in the order in which they were stored.
pub struct Gathering {
    report: Report,
    /// What an entry must pass, besides a topic.
    filter: Filter,
    sections: Vec<OpenSection>,
    text_bytes: usize,
}

struct OpenSection {
    section: Section,
    query: Option<Query>,
    /// For each story, by the cursor of its first entry, its number in the section.
    places: HashMap<Cursor, usize>,
}

impl Gathering {
    pub fn new(why: Why, topics: Vec<(SavedTopic, Query)>, filter: Filter, time_zone: String, lang: Language) -> Self {
        let open = |name, text, query| {
            let section = Section { name, query: text, ..Section::default() };
            OpenSection { section, query, places: HashMap::new() }
        };
        let mut sections: Vec<_> =
            topics.into_iter().map(|(topic, query)| open(topic.name, Some(topic.query), Some(query))).collect();
        if sections.is_empty() {
            sections.push(open(wording::of(lang).all_news().into(), None, None));
        }
        let report = Report { why, time_zone, lang, new: 0, backlog: 0, unmatched: 0, sections: Vec::new() };
        Gathering { report, filter, sections, text_bytes: 0 }
    }

    /// Takes an entry that was first seen in the period.
    pub fn add(&mut self, entry: &Entry) {
        // What a source held when it was added is news only if its own date says so.
        if entry.initial && entry.published.or(entry.updated).is_none_or(|date| date < self.report.why.from) {
            self.report.backlog += 1;
            return;
        }
        self.report.new += 1;
        let text = Searchable::of_entry(entry, plain_text);
        let is_wanted = self.filter.passes(&text);
        let mut is_matched = false;
        for open in &mut self.sections {
            if is_wanted && open.query.as_ref().is_none_or(|query| query.matches(&text)) {
                open.add(entry, &mut self.text_bytes);
                is_matched = true;
            }
        }
        self.report.unmatched += u64::from(!is_matched);
    }

    pub fn finish(self) -> Report {
        let Gathering { mut report, sections, .. } = self;
        let wording: &dyn Wording = wording::of(report.lang);
        for OpenSection { mut section, .. } in sections {
            section.message = wording.section_counts(section.matched, report.new, &report.why);
            section.entries.sort_by_key(|story| Reverse(date(&story.entry)));
            report.sections.push(section);
        }
        report
    }
}

impl OpenSection {
    fn add(&mut self, entry: &Entry, text_bytes: &mut usize) {
        let (section, next) = (&mut self.section, self.places.len());
        let place = *self.places.entry(entry.story.unwrap_or(entry.cursor)).or_insert(next);
        (section.matched, section.stories) = (section.matched + 1, self.places.len() as u64);
        let mut listed = || {
            let mut entry = entry.clone();
            *text_bytes +=
                entry.summary.as_deref().into_iter().chain(entry.full_content()).map(str::len).sum::<usize>();
            if *text_bytes > TEXT_BUDGET {
                drop_text(&mut entry);
            }
            entry
        };
        match section.entries.get_mut(place) {
            // A reprint may have been polled before the release itself.
            Some(story) if date(entry) < date(&story.entry) => {
                story.also.insert(0, reprint(&std::mem::replace(&mut story.entry, listed())));
                story.also.truncate(MOST_REPRINTS);
            }
            Some(story) if story.also.len() < MOST_REPRINTS => story.also.push(reprint(entry)),
            None if place < MOST_STORIES => section.entries.push(Story { entry: listed(), also: Vec::new() }),
            _ => {}
        }
    }
}

fn reprint(entry: &Entry) -> Reprint {
    Reprint { source: entry.source, source_name: entry.source_name.clone(), link: entry.link.clone() }
}

/// Leaves an entry with what a list shows of it. One without a title gets the start of its text for one.
pub fn drop_text(entry: &mut Entry) {
    let text = entry.summary.take().or(entry.content.take());
    let start = || text.map(|html| plain_text(&html).chars().take(LONGEST_LINE).collect());
    (entry.title, entry.content) = (entry.title.take().or_else(start), None);
    entry.article.iter_mut().for_each(|article| article.content = None);
}
