//! An entry as queries and filters see it.

use std::cell::OnceCell;

use shinchaku_records::Entry;
use shinchaku_shared::message::Item;

use crate::folding::fold;

/// Where a word is looked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    /// The title and the visible text.
    Text,
    Title,
    Link,
    Author,
}

/// Gives the visible text of HTML.
type PlainText = fn(&str) -> String;

/// Each field is folded when it is first looked at, and only once however many queries look.
pub struct Searchable<'a> {
    titles: Parts<'a>,
    links: Parts<'a>,
    authors: Parts<'a>,
    html: Parts<'a>,
}

/// The texts of one field. A phrase must stand within one of them.
struct Parts<'a> {
    given: Vec<&'a String>,
    plain_text: PlainText,
    folded: OnceCell<Vec<String>>,
}

impl<'a> Parts<'a> {
    fn text(given: impl IntoIterator<Item = &'a String>) -> Self {
        Parts { given: given.into_iter().collect(), plain_text: str::to_owned, folded: OnceCell::new() }
    }

    fn html(given: impl IntoIterator<Item = &'a String>, plain_text: PlainText) -> Self {
        Parts { plain_text, ..Parts::text(given) }
    }

    fn folded(&self) -> &[String] {
        self.folded.get_or_init(|| self.given.iter().map(|part| fold(&(self.plain_text)(part))).collect())
    }
}

impl<'a> Searchable<'a> {
    /// An entry's article counts as its own title and text. An entry that came without a title has its link for one,
    /// also once it has taken its article's.
    pub fn of_entry(entry: &'a Entry, plain_text: PlainText) -> Self {
        let (title, content) = entry.article.as_ref().map(|article| (&article.title, &article.content)).unzip();
        let of_article = title.and_then(Option::as_ref);
        let own = entry.title.as_ref().filter(|title| Some(*title) != of_article || entry.id.is_some());
        Searchable {
            titles: Parts::text(own.or(entry.link.as_ref()).into_iter().chain(of_article)),
            links: Parts::text(&entry.link),
            authors: Parts::text(&entry.authors),
            html: Parts::html(
                entry.summary.iter().chain(&entry.content).chain(content.into_iter().flatten()),
                plain_text,
            ),
        }
    }

    pub fn of_item(item: &'a Item, plain_text: PlainText) -> Self {
        Searchable {
            titles: Parts::text(item.title.as_ref().or(item.link.as_ref())),
            links: Parts::text(&item.link),
            authors: Parts::text(&item.authors),
            html: Parts::html(item.summary.iter().chain(&item.content), plain_text),
        }
    }

    /// Whether any folded text of the field passes `test`.
    pub fn any_part(&self, field: Field, test: impl Fn(&str) -> bool) -> bool {
        let any = |parts: &Parts<'_>| parts.folded().iter().any(|part| test(part));
        match field {
            Field::Text => any(&self.titles) || any(&self.html),
            Field::Title => any(&self.titles),
            Field::Link => any(&self.links),
            Field::Author => any(&self.authors),
        }
    }

    /// The folded texts of all fields.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        [&self.titles, &self.links, &self.authors, &self.html].into_iter().flat_map(Parts::folded).map(String::as_str)
    }
}
