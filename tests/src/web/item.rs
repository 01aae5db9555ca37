//! An item of a feed or a sitemap, and how each format writes it.

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;

/// What is `None` is left out of the document.
#[derive(Clone, Debug, Default)]
pub struct Item {
    pub id: Option<String>,
    pub link: Option<String>,
    pub title: Option<String>,
    /// HTML.
    pub content: Option<String>,
    pub date: Option<Timestamp>,
}

impl Item {
    /// An item without a date, whose id and title are `name`.
    pub fn new(name: &str) -> Item {
        Item {
            id: Some(name.into()),
            link: Some(format!("https://news.example/{name}")),
            title: Some(name.into()),
            content: Some(format!("<p>All about {name}.</p>")),
            date: None,
        }
    }

    /// Items named `PREFIX-NUMBER`.
    pub fn several(prefix: &str, numbers: impl IntoIterator<Item = usize>) -> Vec<Item> {
        numbers.into_iter().map(|number| Item::new(&format!("{prefix}-{number}"))).collect()
    }

    /// A link and nothing else, as in a sitemap.
    pub fn at(link: &str) -> Item {
        Item { link: Some(link.into()), ..Item::default() }
    }

    /// Takes RFC 3339.
    pub fn dated(self, date: &str) -> Item {
        Item { date: Some(date.parse().expect("a date in RFC 3339")), ..self }
    }

    pub(super) fn rss(&self) -> String {
        let date = self.date.and_then(|date| DateTimePrinter::new().timestamp_to_rfc9110_string(&date).ok());
        let fields = [
            element("guid isPermaLink=\"false\"", &self.id),
            element("link", &self.link),
            element("title", &self.title),
            element("description", &self.content),
            element("pubDate", &date),
        ];
        format!("<item>{}</item>\n", fields.concat())
    }

    pub(super) fn atom(&self) -> String {
        let fields = [
            element("id", &self.id),
            self.link.as_ref().map(|link| format!("<link href=\"{}\"/>", escape(link))).unwrap_or_default(),
            element("title", &self.title),
            element("content type=\"html\"", &self.content),
            element("published", &self.date),
        ];
        format!("<entry>{}</entry>\n", fields.concat())
    }

    pub(super) fn json(&self) -> serde_json::Value {
        let date = self.date.map(|date| date.to_string());
        let names = ["id", "url", "title", "content_html", "date_published"];
        let fields = names.into_iter().zip([&self.id, &self.link, &self.title, &self.content, &date]);
        fields.filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }

    pub(super) fn location(&self, name: &str) -> String {
        format!("<{name}>{}{}</{name}>\n", element("loc", &self.link), element("lastmod", &self.date))
    }
}

/// `tag` is a name, and perhaps attributes.
fn element(tag: &str, text: &Option<impl ToString>) -> String {
    let name = tag.split_once(' ').map_or(tag, |(name, _)| name);
    text.as_ref().map(|text| format!("<{tag}>{}</{name}>", escape(&text.to_string()))).unwrap_or_default()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
