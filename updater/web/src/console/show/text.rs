//! Text from outside: its language, and whether it may be a link.

use url::Url;

use crate::console::language;

/// Common characters of Chinese that Japanese does not use.
const CHINESE: &str = "这们说为个对发过还时间经现开关动东车长门问题业务产资讯网络话应该从這們說對發經關產讓麼嗎吗你";

pub(in crate::console) trait Text: AsRef<str> {
    /// A language tag guessed from the script, by which a browser picks glyphs and breaks lines. Empty if unknown.
    fn lang(&self) -> &'static str {
        let has = |wanted: &dyn Fn(char) -> bool| self.as_ref().chars().any(wanted);
        let within = |first: char, last: char| has(&|letter| (first..=last).contains(&letter));
        if self.as_ref().is_ascii() {
            ""
        } else if within('ぁ', 'ヺ') || within('ｦ', 'ﾝ') {
            "ja"
        } else if within('가', '힣') {
            "ko"
        } else if within('一', '鿿') {
            if has(&|letter| CHINESE.contains(letter)) { "zh" } else { "ja" }
        } else if has(&|letter| "їєґЇЄҐ".contains(letter)) {
            "uk"
        } else if within('А', 'я') {
            "ru"
        } else {
            ""
        }
    }

    /// The address to link to, if this is one on the web.
    fn web_link(&self) -> Option<String> {
        let url = Url::parse(self.as_ref()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(shinchaku_shared::address::without_credentials(&url).into())
    }

    /// A text of a screen, in the screen's language.
    fn tr(&self) -> &str {
        language::translation(self.as_ref()).unwrap_or(self.as_ref())
    }

    /// With a value in the place of `{name}`.
    fn fill(&self, name: &str, value: impl ToString) -> String {
        self.as_ref().replace(&format!("{{{name}}}"), &value.to_string())
    }

    /// A message of the service, in the screen's language.
    fn told(&self) -> String {
        language::message(self.as_ref())
    }

    /// A word of the API as people write it: `not polled`.
    fn spaced(&self) -> String {
        self.as_ref().replace('_', " ").tr().to_owned()
    }

    /// A message in pieces, each with whether it stood in backticks.
    fn pieces(&self) -> Vec<(String, bool)> {
        self.told().split('`').map(str::to_owned).zip([false, true].into_iter().cycle()).collect()
    }
}

impl Text for str {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_language_follows_from_the_script() {
        let texts = ["新しいIPA", "給与改定", "这是新闻", "새 소식", "Новое пиво", "Київ", "Café", "News"];
        assert_eq!(texts.map(Text::lang), ["ja", "ja", "zh", "ko", "ru", "uk", "", ""]);
    }

    #[test]
    fn only_addresses_on_the_web_are_links() {
        assert_eq!("https://***@a.example/x".web_link().as_deref(), Some("https://a.example/x"));
        for text in ["javascript:alert(1)", " JAVA\tSCRIPT:alert(1)", "data:text/html,x", "//a.example", "/logout"] {
            assert_eq!(text.web_link(), None, "{text}");
        }
    }
}
