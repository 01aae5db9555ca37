//! Removes the lines within an article's container that are not its text.

use dom_query::{Document, NodeRef};

use super::boilerplate::{Size, Sizes};
use super::letters;
use crate::date;

const LINES: &str = "p, li, h1, h2, h3, h4, h5, h6, dt, dd";
/// Words by which a site speaks for itself in a short line: of rights, subscriptions and accounts.
const NOTICES: [&str; 18] = [
    "©",
    "all rights reserved",
    "our newsletter",
    "sign up for",
    "sign up to",
    "subscribe to",
    "subscribers only",
    "follow us on",
    "share this",
    "alle rechte vorbehalten",
    "réservé aux abonnés",
    "会員限定",
    "会員登録",
    "有料会員",
    "無断転載",
    "関連キーワード",
    "责任编辑",
    "版权声明",
];
/// Words with which the free part of an article ends. What follows them is an offer to subscribe.
const PAYWALLS: [&str; 7] = [
    "to continue reading",
    "to read the full",
    "weiterlesen mit",
    "de cet article à lire",
    "記事は会員限定",
    "記事は有料",
    "続きを読むには",
];
/// The most that a notice weighs.
const NOTICE: usize = 160;
/// The most that a label or a dateline weighs.
const LABEL: usize = 60;

/// Removes the headline and dateline, notices, links to other articles, and headings with nothing left under them.
pub(super) fn trim(article: &Document, title: Option<&str>) {
    let sizes = Sizes::under(article.root());
    let whole = sizes.of(&article.root());
    let title = title.map(letters);
    let lines = article.select(LINES);
    let mut kept: Vec<&NodeRef<'_>> = Vec::new();
    let (mut has_begun, mut has_ended, mut passed) = (false, false, 0);
    for line in lines.nodes() {
        let size = sizes.of(line);
        if size.text == 0 {
            continue;
        }
        // What is a large part of the article is its text, whatever it looks like.
        let text = if size.text < 400 && size.text * 2 < whole.text { line.text() } else { "".into() };
        let is_headline = !text.is_empty() && kept.len() < 5 && title == Some(letters(&text));
        let is_dateline = !has_begun
            && size.text < LABEL
            && !ends_sentence(&text)
            && !is_in_table(line)
            && !date::find(&text).is_empty();
        let short = if size.text < NOTICE { text.to_lowercase() } else { String::new() };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| short.contains(phrase));
        has_ended |= passed * 2 > whole.text && says(&PAYWALLS);
        passed += size.text;
        let is_notice = has_ended || says(&NOTICES);
        if whole.linked * 2 < whole.text && !text.is_empty() && is_pointer(size, &text) {
            line.remove_from_parent();
            let is_label = |before: &NodeRef<'_>| {
                sizes.of(before).text < LABEL / 2 && !ends_sentence(&before.text()) && !before.has_name("li")
            };
            if let Some(label) = kept.pop_if(|before| is_label(before)) {
                label.remove_from_parent();
            }
        } else if is_headline || is_dateline || is_notice {
            line.remove_from_parent();
        } else {
            has_begun |= size.text >= 2 * LABEL;
            kept.push(line);
        }
    }
    let is_heading = |line: &&&NodeRef<'_>| line.node_name().is_some_and(|name| name.starts_with('h'));
    if kept.iter().any(|line| !is_heading(&line)) {
        kept.iter().rev().take_while(is_heading).for_each(|heading| heading.remove_from_parent());
    }
}

/// Whether a line is a link, perhaps after words such as "Read also:". An address that is written out is text.
fn is_pointer(size: Size, text: &str) -> bool {
    let has_label = size.text - size.linked < LABEL / 2 && size.linked >= LABEL / 2 && text.contains([':', '|', '：']);
    (size.linked * 10 >= size.text * 8 || has_label) && !text.contains("://") && !text.contains("www.")
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end().ends_with(['.', '。', '!', '！', '?', '？', '」', '"', '”'])
}

fn is_in_table(line: &NodeRef<'_>) -> bool {
    line.ancestors_it(Some(2)).any(|ancestor| ancestor.has_name("td") || ancestor.has_name("dl"))
}
