use shinchaku_records::{Entry, Language, Report, ReportFormat, SavedTopic, SourceState, State};
use shinchaku_rules::filter::Filter;
use shinchaku_rules::why::{Period, answer};
use shinchaku_shared::ids::{Cursor, SourceId};
use shinchaku_shared::outcome::Reason;
use shinchaku_shared::time::{DAY, Time};

use super::*;

fn start() -> Time {
    "2026-08-03T15:00:00Z".parse().unwrap()
}

fn entry(cursor: i64, source: &str, title: &str) -> Entry {
    Entry {
        cursor: Cursor(cursor),
        source_name: Some(source.into()),
        title: Some(title.into()),
        link: Some(format!("https://news.example/{cursor}")),
        published: "2026-08-04T00:30:00Z".parse().ok(),
        ..Entry::default()
    }
}

/// A report on two topics, while one of two sources is failing.
fn report(entries: &[Entry], lang: Language) -> Report {
    let source = |id, name: &str, state, reason| SourceState {
        source: SourceId(id),
        name: name.into(),
        state,
        message: "failing since 08:00".into(),
        new: 0,
        filtered: 0,
        unread: 0,
        reason,
        since: Some(start()),
        recovered: false,
        action: None,
    };
    let sources = vec![source(1, "Maker", State::New, None), source(2, "Wire", State::Failed, Some(Reason::Timeout))];
    let topics = [("Beer", "ale OR ビール"), ("Recalls", "recall")]
        .map(|(name, query)| (SavedTopic { name: name.into(), query: query.into() }, query.parse().unwrap()));
    let why = answer(sources, Period { from: start(), to: start() + DAY });
    let mut gathering = Gathering::new(why, topics.into(), Filter::default(), "Asia/Tokyo".into(), lang);
    entries.iter().for_each(|entry| gathering.add(entry));
    gathering.finish()
}

#[test]
fn a_story_is_told_once_with_its_other_sources() {
    let reprint = Entry { story: Some(Cursor(1)), ..entry(2, "Wire", "A new ale") };
    let report = report(&[entry(1, "Maker", "A new ale"), reprint, entry(3, "Maker", "Tea")], Language::English);
    let text = Document::of(&report).write(ReportFormat::Text);
    let story = "  - A new ale\n    Maker · 2026-08-04 09:30 JST\n    https://news.example/1\n    \
                 Also in: Wire https://news.example/2\n";
    assert!(text.contains(story) && text.matches("A new ale").count() == 1, "{text}");
    assert_eq!(report.sections[1].message, "0 of 3 new entries matched; 1 source was not observed");
}

#[test]
fn a_story_stands_under_its_earliest_source_and_the_newest_story_comes_first() {
    let release = Entry { story: Some(Cursor(1)), published: Some(start()), ..entry(2, "Maker", "A new ale") };
    let report = report(&[entry(1, "Wire", "A new ale"), release, entry(3, "Maker", "A later ale")], Language::English);
    let stories = &report.sections[0].entries;
    assert_eq!(stories.iter().map(|story| story.entry.cursor).collect::<Vec<_>>(), [Cursor(3), Cursor(2)]);
    assert_eq!(stories[1].also[0].source_name.as_deref(), Some("Wire"));
}

#[test]
fn what_a_source_held_at_first_is_news_only_by_its_own_date() {
    let dated = Entry { initial: true, ..entry(1, "Maker", "ale") };
    let older = Entry { published: Some(start() - DAY), ..dated.clone() };
    let undated = Entry { published: None, ..dated.clone() };
    let report = report(&[dated, older, undated], Language::English);
    assert_eq!((report.new, report.backlog, report.sections[0].matched), (1, 2, 1));
}

#[test]
fn the_japanese_report_has_no_english_sentence() {
    let text = Document::of(&report(&[entry(1, "Maker", "ビール")], Language::Japanese)).write(ReportFormat::Text);
    assert!(text.starts_with("新着レポート 2026年8月4日（火）"), "{text}");
    assert!(text.contains("Wire: 8月4日 0:00 から取得に失敗しています（サイトが応答しません）"), "{text}");
    assert!(!text.contains("failing") && !text.contains("entries"), "{text}");
}

#[test]
fn a_publishers_text_stays_text_in_every_format() {
    let title = "ale <script>x</script> [a](https://evil.example) \u{1b}[2J\n# heading";
    let entry = Entry { link: Some("javascript:alert(1)".into()), ..entry(1, "<b>Maker", title) };
    let document = Document::of(&report(&[entry], Language::English));
    let [text, markdown, html] =
        [ReportFormat::Text, ReportFormat::Markdown, ReportFormat::Html].map(|format| document.write(format));
    assert!(!text.contains('\u{1b}') && !text.contains("\n# heading"), "{text}");
    assert!(markdown.contains(r"\<script\>x\</script\> \[a\]("), "{markdown}");
    assert!(!html.contains("<script") && !html.contains("<b>Maker") && !html.contains("javascript:"), "{html}");
}
