//! What a part of a page is about, as its heading says.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::{EDGE, Index, Outline};
use super::title;
use crate::news_words::words;

/// A longer heading is a headline, and names no section.
const LONGEST_LABEL: usize = 60;
/// A heading governs the smallest element around it that has this many bytes of other text.
const LEAST_SECTION: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Topic {
    News,
    #[default]
    Unknown,
    /// Products, features, events and the like, which may have dates and are no news.
    Other,
    /// A choice among articles that are listed elsewhere: related, recommended or most read.
    Selection,
}

static NEWS: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "<(news(room)?|press|releases?|announcements?|notices?|updates|bulletins?|what.?s ?new|latest|topics|statements|\
         media cent(er|re)|information|aktuell(es)?|presse(mitteilungen)?|nachrichten|neuigkeiten|meldungen|noticias|\
         notizie|nieuws|nyheter)>|actualité|communiqué|notícias|новости|ニュース|お知らせ|おしらせ|新着|最新情報|更新情報|\
         更新履歴|トピックス|リリース|報道|発表|広報|インフォメーション|適時開示|ir情報|新闻|新聞|公告|通知|动态|消息|뉴스|공지|보도|소식",
    )
});
static SELECTION: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "<(related|popular|most (read|viewed)|trending|recommended|ranking|you (may|might)|see also|read (next|also)|\
         more (from|stories|like)|comments|meistgelesen|ähnliche|mehr zum thema)>|関連|人気|ランキング|よく読まれ|よく見られ|おすすめ|\
         オススメ|あわせて|コメント|相关|相關|热门|熱門|推荐|推薦|排行",
    )
});
static OTHER: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "<(products?|featured?s?|promotions?|offers?|campaigns?|shop|events?|calendar|webinars?|seminars?|history|\
         milestones|careers|jobs|vacancies|case studies|pick ?up|line ?up)>|商品|製品|特集|キャンペーン|ピックアップ|イベント|\
         セミナー|沿革|採用|事例|ラインアップ|ラインナップ|カレンダー|予定",
    )
});

/// What a heading, or the text of a link, is about.
pub(super) fn of_text(text: &str) -> Topic {
    let text = text.replace(EDGE, "").to_lowercase();
    match () {
        () if title::width(text.trim()) > LONGEST_LABEL => Topic::Unknown,
        () if SELECTION.is_match(&text) => Topic::Selection,
        () if NEWS.is_match(&text) => Topic::News,
        () if OTHER.is_match(&text) => Topic::Other,
        () => Topic::Unknown,
    }
}

/// Whether a text of any length speaks of products, jobs or the like, and not of news.
pub(super) fn is_of_other_things(text: &str) -> bool {
    let text = text.to_lowercase();
    OTHER.is_match(&text) && !NEWS.is_match(&text)
}

/// For each element, the topic of the heading above it.
pub(super) fn of_elements(page: &Outline<'_>) -> Vec<Topic> {
    // The headings that are in force: where each one's section ends, and its topic.
    let mut open: Vec<(Index, Topic)> = Vec::new();
    let mut topics = Vec::with_capacity(page.elements.len());
    for index in 0..page.elements.len() {
        while open.pop_if(|(end, _)| *end <= index).is_some() {}
        topics.push(open.last().map_or(Topic::Unknown, |(_, topic)| *topic));
        if let Some(topic) = section_topic(page, index) {
            let is_section = |outer: &Index| page[*outer].text.len() >= page[index].text.len() + LEAST_SECTION;
            let section = page.upwards(index).find(|outer| is_section(outer) || page[*outer].is(&["section", "aside"]));
            open.push((section.map_or(page.elements.len(), |section| page[section].end), topic));
        }
    }
    topics
}

/// `None` unless the element heads a section. A month's or a row's heading leaves the topic as it is.
fn section_topic(page: &Outline<'_>, index: Index) -> Option<Topic> {
    if !page[index].is_heading() && !page[index].is(&["caption"]) {
        return None;
    }
    let alternative = || page.subtree(index).find_map(|inner| page[inner].attribute("alt"));
    let text = Some(page.text_of(index).to_owned())
        .filter(|text| text.contains(char::is_alphanumeric))
        .or_else(alternative)?;
    let is_in_row =
        page.upwards(index).take(4).any(|outer| page[outer].link.is_some() || page[outer].is(&["li", "dd", "dt"]));
    let is_link = page.subtree(index).any(|inner| page[inner].link.is_some());
    let is_short = title::width(&text) <= LONGEST_LABEL / 2;
    match of_text(&text) {
        _ if is_in_row || (is_link && !is_short) => None,
        Topic::Unknown | Topic::Other if is_link || !is_short || text.contains(char::is_numeric) => None,
        topic => Some(topic),
    }
}
