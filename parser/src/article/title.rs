//! An article's headline, without the name of its site.

use dom_query::{Document, NodeRef};
use url::Url;

use super::metadata::Metadata;
use super::{letters, weight};
use crate::html;

/// What stands between a headline and the name of its site or section.
const SEPARATORS: [&str; 12] = [" | ", "｜", "|", " - ", " – ", " — ", " :: ", " » ", " · ", " • ", "--", " / "];
/// These part a site's name from a headline too, but are as common within one.
const WEAK_SEPARATORS: [&str; 5] = ["：", ": ", "_", "-", "－"];
const HEADINGS: &str = "h1, h2, h3, [class*=title], [class*=Title], [class*=headline], [class*=ttl], [id*=title]";
/// A headline comes early, so a page with thousands of headings is not searched to its end.
const MAX_HEADINGS: usize = 200;
/// A main heading with less text may be the name of a section. See [`weight`].
const HEADLINE_WEIGHT: usize = 20;
/// Longer text is not a headline, in bytes.
const LONGEST: usize = 1000;

/// The headline, and the element that shows it.
///
/// A heading that the page's declared titles repeat is the surest: it has no site name, and is no section's label.
pub(super) fn find<'a>(
    document: &'a Document,
    metadata: &Metadata,
    url: Option<&Url>,
) -> (Option<String>, Option<NodeRef<'a>>) {
    let site = Site::new(metadata, url);
    let declared = [metadata.tag("og:title"), metadata.linked("headline"), metadata.tag("twitter:title")];
    let agreed = declared[0].as_deref().filter(|_| declared[0] == declared[1]).and_then(|it| site.strip_name(it));
    let whole: Vec<String> = declared.iter().chain([&metadata.title]).flatten().map(|title| letters(title)).collect();
    let [open_graph, linked, twitter] = declared.map(|title| site.strip_from(title.as_deref()?));
    let of_tab = metadata.title.as_deref().and_then(|title| site.strip_from(title));
    let declared: Vec<&String> = [&open_graph, &linked, &twitter, &of_tab].into_iter().flatten().collect();
    let folded: Vec<String> = declared.iter().map(|title| letters(title)).collect();

    let headings: Vec<(NodeRef<'a>, String)> = (document.select(HEADINGS).nodes().iter().take(MAX_HEADINGS))
        .map(|node| (*node, html::collapse(&node.text())))
        .filter(|(_, text)| (1..LONGEST).contains(&text.len()) && !site.is_named(text))
        .collect();
    let repeated = headings.iter().rev().filter_map(|(node, text)| {
        let heading = letters(text);
        let is_main = node.has_name("h1");
        let share =
            |title: &String| if title.contains(&heading) { 100 * heading.len() / title.len().max(1) } else { 0 };
        let share = folded.iter().chain(&whole).map(share).max()?;
        (share >= if is_main { 45 } else { 55 }).then_some((
            share + if is_main { 50 } else { 0 } + usize::from(folded.first() == Some(&heading)),
            *node,
            text,
        ))
    });
    let repeated = repeated.max_by_key(|(score, ..)| *score).map(|(_, node, text)| (node, text));
    let main = headings
        .iter()
        .rev()
        .filter(|(node, _)| node.has_name("h1"))
        .max_by_key(|(_, text)| weight(text) >= HEADLINE_WEIGHT);
    let element = repeated.map(|(node, _)| node).or(main.map(|(node, _)| *node));

    let title = match (&agreed, repeated) {
        (Some(agreed), heading) if heading.is_none_or(|(_, text)| !agreed.starts_with(text.as_str())) => Some(agreed),
        (_, Some((_, text))) => Some(text),
        _ => (linked.as_ref().or(open_graph.as_ref()).or(twitter.as_ref()))
            .or(main.map(|(_, text)| text).filter(|text| weight(text) >= HEADLINE_WEIGHT))
            .or(of_tab.as_ref())
            .or(main.map(|(_, text)| text)),
    };
    (title.map(|title| title.replace('\u{ad}', "")).or(metadata.title.clone()), element)
}

/// The names that a site goes by, as [`letters`].
struct Site(Vec<String>);

impl Site {
    fn new(metadata: &Metadata, url: Option<&Url>) -> Self {
        let host = url.and_then(Url::host_str).map(|host| host.trim_start_matches("www."));
        let labels = host.into_iter().flat_map(|host| host.split('.').filter(|label| label.len() > 3).chain([host]));
        Site(metadata.site_names().into_iter().map(|name| letters(&name)).chain(labels.map(letters)).collect())
    }

    fn is_named(&self, text: &str) -> bool {
        self.0.contains(&letters(text))
    }

    /// `title` without the site's name at either end. `None` if it is nothing else.
    fn strip_name(&self, title: &str) -> Option<String> {
        let mut title = title.get(..title.floor_char_boundary(LONGEST))?;
        for separator in SEPARATORS.iter().chain(&WEAK_SEPARATORS) {
            if let Some((rest, _)) = title.rsplit_once(separator).filter(|(_, last)| self.is_named(last)) {
                title = rest;
            } else if let Some((_, rest)) = title.split_once(separator).filter(|(first, _)| self.is_named(first)) {
                title = rest;
            }
        }
        // A bar never stands within a headline.
        title = title.rsplit(['|', '｜']).max_by_key(|part| weight(part))?.trim();
        Some(title.to_owned()).filter(|title| !title.is_empty() && !self.is_named(title))
    }

    /// As [`Site::strip_name`], and without a short tail, which is mostly a section or another name of the site.
    fn strip_from(&self, title: &str) -> Option<String> {
        let title = self.strip_name(title)?;
        let mut title = title.as_str();
        for separator in SEPARATORS {
            let is_label = |(rest, last): &(&str, &str)| last.split(' ').count() <= 3 && weight(last) < weight(rest);
            title = title.rsplit_once(separator).filter(is_label).map_or(title, |(rest, _)| rest);
        }
        Some(title.trim().to_owned())
    }
}
