//! The headline, link and date of one object, known by the names of its fields.

use jiff::tz::TimeZone;
use serde_json::{Map, Value};
use shinchaku_shared::outcome::Failure;
use url::Url;

use crate::item::Draft;
use crate::{Input, date, html, link};

// Each list is in the order of preference, in lower case and without separators.
const TITLES: &[&str] = &["title", "headline", "subject", "ttl", "heading", "タイトル", "件名", "name", "text"];
const LINKS: &[&str] = &["url", "link", "href", "permalink", "path", "uri", "pdf", "file"];
#[rustfmt::skip]
const DATES: &[&str] = &[
    "publishedat", "datepublished", "published", "publishdate", "pubdate", "date", "postedat", "releasedat", "datetime", "日付",
    "createdat", "created", "day", "timestamp", "time", "posted", "publishedon", "updatedat",
];
/// Fields with these words describe something else than the article, such as its picture.
const OTHER_THINGS: &[&str] = &["image", "img", "thumb", "icon", "categor", "author", "tag", "label", "site", "sub"];
/// Objects in which an API wraps a row's fields.
const WRAPPERS: [&str; 4] = ["attributes", "fields", "frontmatter", "acf"];

pub(super) struct RowReader<'a> {
    input: Input<'a>,
    zone: TimeZone,
    /// The folder under which a page keeps the articles that its JSON names by slug.
    folder: Option<Url>,
}

impl<'a> RowReader<'a> {
    pub(super) fn new(input: Input<'a>, is_embedded: bool) -> Result<Self, Failure> {
        let folder = input.url.filter(|_| is_embedded).and_then(|url| match url.path().rsplit('/').next() {
            Some(name) if !name.is_empty() && !name.contains('.') => url.join(&format!("./{name}/")).ok(),
            _ => url.join("./").ok(),
        });
        Ok(RowReader { input, zone: input.zone()?, folder })
    }

    /// `None` unless the object has a headline, and a link or a date.
    pub(super) fn read(&self, object: &Map<String, Value>) -> Option<Draft> {
        let read_as = self.input.read_as;
        let title = field(object, read_as.select_title.as_deref(), TITLES, |text| {
            text.contains(char::is_alphabetic).then(|| html::guess_text(text))
        })?;
        let published = field(object, read_as.select_date.as_deref(), DATES, |text| date::parse(text, &self.zone));
        let is_named = read_as.select_link.is_some();
        let link = field(object, read_as.select_link.as_deref(), LINKS, |text| {
            link::web(text, self.input.url).filter(|_| is_named || text.contains(['/', '.', '?']))
        });
        let link = link.or_else(|| field(object, None, &["slug"], |slug| link::web(slug, self.folder.as_ref())));
        (link.is_some() || published.is_some()).then(|| Draft {
            link: link.map(String::from),
            title: Some(title),
            published,
            ..Draft::default()
        })
    }
}

/// The first value that `read` accepts: of the field that was `chosen`, or else of one whose name is one of `names`, or
/// failing that ends with one.
fn field<T>(
    object: &Map<String, Value>,
    chosen: Option<&str>,
    names: &[&str],
    read: impl Fn(&str) -> Option<T>,
) -> Option<T> {
    if let Some(path) = chosen {
        let mut keys = path.trim_start_matches("$.").split('.');
        let first = object.get(keys.next()?)?;
        return read(&text(keys.try_fold(first, |value, key| value.get(key))?)?);
    }
    let wrapped = WRAPPERS.iter().filter_map(|name| object.get(*name)?.as_object()).flatten();
    let plain =
        |key: &str| key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let rank = |key: &str| {
        let is_own = || !OTHER_THINGS.iter().any(|word| key.contains(word));
        let place = names.iter().position(|name| key.ends_with(name) || key.strip_suffix("ja") == Some(name))?;
        let is_exact = names.contains(&key);
        (is_exact || is_own()).then_some((place, !is_exact))
    };
    let mut named: Vec<_> =
        object.iter().chain(wrapped).filter_map(|(key, value)| Some((rank(&plain(key))?, value))).collect();
    named.sort_by_key(|(rank, _)| *rank);
    named.into_iter().find_map(|(_, value)| read(&text(value)?))
}

/// A string or a number, also where an object wraps it, as in WordPress's `{"rendered": …}`.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Object(object) => {
            ["rendered", "value", "url", "href", "current", "text"].iter().find_map(|key| text(object.get(*key)?))
        }
        _ => None,
    }
}
