//! Pages that say that their list is empty.

use std::sync::LazyLock;

use regex::Regex;

use super::outline::Outline;
use super::roles;

static SAYS_EMPTY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix)
          (?: お知らせ | おしらせ | ニュース | 新着 | 情報 | 記事 | リリース | トピックス | 資料 | 投稿 | 案件 | 項目 )
          [^\x01。]{0,12} (?: ありません | ございません | 掲載されていません )
        | (?-u:\b) no \x20 (?: (?:new|current|recent|published|press|news|media) \x20 ){0,2}
          (?: news | announcements | notices | releases | items | posts | articles | updates | stories | entries )
          (?: \x20? [.!\x01] | \x20 (?: yet | at\x20 | to\x20(?:show|display|report) | found | available | have | has | are | for\x20 | right\x20now | currently ) )
        | nothing \x20 (?: has \x20 been \x20 )? (?: published | posted | to \x20 (?: show | report | announce ) )
        | keine \x20 (?: aktuellen \x20 )? (?: meldungen | nachrichten | neuigkeiten | pressemitteilungen | beiträge )
        | aucune? \x20 (?: actualité | communiqué | article ) | no \x20 hay \x20 noticias
        | 暂无 (?: 新闻 | 公告 | 内容 | 信息 ) | 게시물이 \x20 없습니다";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A longer paragraph that has such words is about something else.
const LONGEST_NOTICE: usize = 200;

/// Whether a short notice in the page's main part, and not one kept hidden for a script, says that there is no news.
pub(super) fn says_so(page: &Outline<'_>) -> bool {
    SAYS_EMPTY.find_iter(&page.text).filter_map(|found| page.element_at(&(found.start()..found.start() + 1))).any(
        |notice| {
            let is_hidden = |outer: usize| {
                let style = page[outer].attribute("style").unwrap_or_default().replace(' ', "");
                page[outer].node.has_attr("hidden")
                    || style.contains("display:none")
                    || page[outer].is_called(&["hidden"])
            };
            let is_aside = |outer: usize| page[outer].link.is_some() || roles::weight(page, &page[outer]) < 1.0;
            page[notice].text.len() <= LONGEST_NOTICE
                && !page.upwards(notice).any(|outer| is_hidden(outer) || is_aside(outer))
        },
    )
}
