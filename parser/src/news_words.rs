//! The words by which an address, a class or a key names a site's news.

use std::sync::LazyLock;

use regex::Regex;

/// The parts of an address that name a site's news.
static NEWS_PATH: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "news|press|release|announce|notice|oshirase|whatsnew|topics|houdou|hodo|shinchaku|aktuell|actualit|noticias|\
         <(info|information|updates|media|blogs?|posts?|articles?)>",
    )
});

pub(crate) fn words(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(['<', '>'], r"(?-u:\b)")).expect("the pattern is valid")
}

/// Whether a path, a class or an id has a word for news.
pub(crate) fn names_news(name: &str) -> bool {
    NEWS_PATH.is_match(&name.to_ascii_lowercase())
}
