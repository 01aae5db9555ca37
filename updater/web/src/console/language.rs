//! The console's language, which is that of the request being answered.
//!
//! Screens are written in English. `ja.tsv` has a line for each text: the English, a tab, and the Japanese. A text that
//! it lacks stays English.

use std::collections::HashMap;
use std::sync::LazyLock;

use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;
use shinchaku_records::Language;

/// Placeholders that stand for another message, which is translated too. Any other is kept as it is.
const NESTED: [&str; 2] = ["first", "rest"];
/// Longer messages stay English.
const LONGEST_MESSAGE: usize = 2000;

tokio::task_local! {
    pub(super) static LANGUAGE: Language;
}

static JAPANESE: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| catalog().collect());

fn catalog() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("ja.tsv").lines().filter_map(|line| line.split_once('\t'))
}

pub(super) fn current() -> Language {
    LANGUAGE.try_with(|language| *language).unwrap_or_default()
}

/// Of the languages that the console speaks, the one that the browser likes best (RFC 9110, 12.5.4).
pub(super) fn asked_for(headers: &HeaderMap) -> Language {
    let wishes = headers.get(ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let spoken = wishes.rsplit(',').filter_map(|wish| {
        let (tag, weight) = wish.split_once(';').unwrap_or((wish, "q=1"));
        let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok().filter(|weight| *weight > 0.0)?;
        Some((tag.trim().split('-').next()?.to_ascii_lowercase().parse::<Language>().ok()?, weight))
    });
    spoken.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(language, _)| language).unwrap_or_default()
}

/// The translation of a text of a screen, if there is one.
pub(super) fn translation(english: &str) -> Option<&'static str> {
    JAPANESE.get(english).copied().filter(|_| current() == Language::Japanese)
}

/// A message of the service, whose values are filled in already. The line that fits it with the most text of its own
/// translates it.
pub(super) fn message(english: &str) -> String {
    if current() == Language::English || english.len() > LONGEST_MESSAGE {
        return english.to_owned();
    }
    let fitting = catalog().filter_map(|(pattern, japanese)| Some((values(pattern, english)?, japanese)));
    let best = fitting.min_by_key(|(values, _)| values.iter().map(|(_, value)| value.len()).sum::<usize>());
    let Some((values, japanese)) = best else { return english.to_owned() };
    let piece = |(index, piece): (usize, &str)| match values.iter().find(|(name, _)| index % 2 == 1 && *name == piece) {
        Some((name, value)) if NESTED.contains(name) => message(value),
        Some((_, value)) => (*value).to_owned(),
        None => piece.to_owned(),
    };
    japanese.split(['{', '}']).enumerate().map(piece).collect()
}

/// What stands in `text` for each placeholder of `pattern`, if the rest of the two is the same.
fn values<'a>(pattern: &'a str, text: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let mut pieces = pattern.split(['{', '}']).peekable();
    let (mut rest, mut found) = (text.strip_prefix(pieces.next()?)?, Vec::new());
    while let (Some(name), Some(after)) = (pieces.next(), pieces.next()) {
        let value;
        (value, rest) = if pieces.peek().is_some() { rest.split_once(after)? } else { (rest.strip_suffix(after)?, "") };
        // A pattern with hardly any words of its own would fit other sentences too.
        let fits = match name {
            "count" | "span" | "from" | "id" => value.starts_with(|first: char| first.is_ascii_digit()),
            _ => !value.is_empty(),
        };
        found.push(fits.then_some((name, value))?);
    }
    rest.is_empty().then_some(found)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;

    #[test]
    fn the_browsers_favourite_among_ours_is_spoken() {
        let asked = |wishes: &str| asked_for(&HeaderMap::from_iter([(ACCEPT_LANGUAGE, wishes.parse().unwrap())]));
        assert_eq!(["ja", "ja-JP,en", "fr, en;q=0.5, JA;q=0.8"].map(asked), [Language::Japanese; 3]);
        assert_eq!(["", "en-GB,ja;q=0.9", "ja;q=0", "jam", "ja;q=x"].map(asked), [Language::English; 5]);
    }

    #[test]
    fn a_message_is_translated_around_its_values() {
        let japanese = |english| LANGUAGE.sync_scope(Language::Japanese, || message(english));
        assert_eq!(
            japanese("failing since 2026-08-04 09:30 JST: the server answered 404 Not Found"),
            "2026-08-04 09:30 JST から取得に失敗しています：サーバーの応答は 404 Not Found でした"
        );
        assert_eq!(japanese("it went to sleep"), "it went to sleep");
        assert_eq!(message("nothing new"), "nothing new");
    }

    fn check_templates(folder: &Path) {
        for path in std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
            let Ok(template) = std::fs::read_to_string(&path) else {
                check_templates(&path);
                continue;
            };
            let template = template.replace("\\\"", "\0");
            for before in template.rsplit("\".tr()").skip(1) {
                let text = before.rsplit('"').next().unwrap().replace('\0', "\"");
                assert!(JAPANESE.contains_key(text.as_str()), "{}: {text}", path.display());
            }
        }
    }

    #[test]
    fn every_marked_text_has_one_translation_without_new_placeholders() {
        check_templates(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/console/templates"));
        assert_eq!(catalog().count(), JAPANESE.len(), "a text is listed twice");
        for (english, japanese) in catalog() {
            let names = |text: &'static str| text.split(['{', '}']).skip(1).step_by(2).collect::<BTreeSet<_>>();
            assert!(names(japanese).is_subset(&names(english)), "{english}");
        }
    }
}
