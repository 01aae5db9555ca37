//! Whether two lists of one site, such as its feed and its news page, tell the same story.
//!
//! This is looser than an entry's identity within one source: a feed and a page write one link in different ways, and a
//! page may cut a headline short.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use url::Url;

use crate::message::Preview;
use crate::time::Time;

/// How far the dates of one story may differ between two lists, which may be in different zones.
pub const DATE_TOLERANCE: Duration = Duration::from_hours(48);
/// A headline of at least this many bytes that was cut short is known by its beginning.
const LEAST_PREFIX: usize = 24;

/// The stories of one list.
#[derive(Debug, Default)]
pub struct Stories {
    /// The date and headline of each row with a link.
    by_link: BTreeMap<String, Vec<(Option<Time>, String)>>,
    by_headline: BTreeMap<String, HashSet<Option<Time>>>,
}

impl<'a> FromIterator<&'a Preview> for Stories {
    fn from_iter<Rows: IntoIterator<Item = &'a Preview>>(rows: Rows) -> Self {
        let mut stories = Stories::default();
        rows.into_iter().for_each(|row| stories.add(row));
        stories
    }
}

impl Stories {
    pub fn add(&mut self, row: &Preview) {
        let headline = headline(row);
        if let Some(link) = row.link.as_deref().and_then(plain_link) {
            self.by_link.entry(link).or_default().push((row.published, headline.clone()));
        }
        if !headline.is_empty() {
            self.by_headline.entry(headline).or_default().insert(row.published);
        }
    }

    /// Whether one of them has the row's link, or its headline and about its date.
    ///
    /// A link that comes again under both another date and another headline is another story.
    pub fn has(&self, row: &Preview) -> bool {
        let headline = headline(row);
        let is_near = |date: &Option<Time>| {
            date.zip(row.published).is_none_or(|(one, other)| one.since(other).max(other.since(one)) <= DATE_TOLERANCE)
        };
        let mut linked =
            row.link.as_deref().and_then(plain_link).and_then(|link| self.by_link.get(&link)).into_iter().flatten();
        if linked.any(|(date, title)| is_near(date) || title.contains(&headline) || headline.contains(title)) {
            return true;
        }
        let is_cut = row.title.as_deref().is_some_and(|title| title.ends_with('…') || title.ends_with("..."));
        let is_same = |known: &str| {
            known == headline || (is_cut && headline.len() >= LEAST_PREFIX && known.starts_with(&headline))
        };
        let alike = self.by_headline.range(headline.clone()..).take_while(|(known, _)| is_same(known));
        alike.flat_map(|(_, dates)| dates).any(is_near)
    }
}

/// The letters and digits of the headline, in lower case.
fn headline(row: &Preview) -> String {
    row.title
        .iter()
        .flat_map(|title| title.chars())
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// A link without its scheme, `www.`, index file, closing slash and campaign parameters.
pub fn plain_link(link: &str) -> Option<String> {
    let url = Url::parse(link).ok()?;
    let path = url.path().split(';').next().unwrap_or_default();
    let path = path.rsplit_once("/index.").filter(|(_, rest)| !rest.contains('/')).map_or(path, |(folder, _)| folder);
    let is_kept = |parameter: &&str| !parameter.starts_with("utm_") && !parameter.ends_with("=rss");
    let query: Vec<&str> = url.query().unwrap_or_default().split('&').filter(is_kept).collect();
    let (host, fragment) = (url.host_str()?.trim_start_matches("www."), url.fragment().unwrap_or_default());
    Some(format!("{host}{}?{}#{fragment}", path.trim_end_matches('/'), query.join("&")))
}

/// Whether two addresses are on one host, or one is on a subdomain of the other's. `www.` does not count.
pub fn is_same_site(one: &Url, other: &Url) -> bool {
    let [one, other] = [one, other].map(|url| crate::address::host(url).trim_start_matches("www."));
    let is_under = |inner: &str, outer: &str| inner.strip_suffix(outer).is_some_and(|rest| rest.ends_with('.'));
    one == other || is_under(one, other) || is_under(other, one)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(link: &str, title: &str, day: &str) -> Preview {
        let filled = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Preview { link: filled(link), title: filled(title), published: day.parse().ok() }
    }

    #[test]
    fn a_story_is_known_by_its_link_however_it_is_written_or_by_its_headline_and_date() {
        let feed =
            [row("http://www.example.com/a/?utm_source=rss", "The harbour bridge opens to traffic", "2026-08-04")];
        let stories: Stories = feed.iter().collect();
        assert!(stories.has(&row("https://example.com/a/index.html", "Bridge", "2026-08-03")));
        assert!(stories.has(&row("", "The harbour bridge opens to traffic.", "2026-08-04")));
        assert!(stories.has(&row("https://example.com/?p=1", "The harbour bridge opens to tra…", "")));
        assert!(!stories.has(&row("https://example.com/b", "The harbour bridge opens to traffic", "2027-08-04")));
        assert!(!stories.has(&row("https://example.com/a/", "The tunnel closes", "2026-09-01")));
    }
}
