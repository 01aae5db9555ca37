//! How much shows that a list is a page's news, and which of a page's lists are watched.
//!
//! [`ranking`] orders sets of links by how much they look like headlines. Here the best of them are read, and judged by
//! their dates, their heading, their place, and what else the page is.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use shinchaku_shared::ids::Digest;
use shinchaku_shared::message::Doubt;
use shinchaku_shared::time::Time;

use super::outline::{Index, Outline};
use super::prose::{ARTICLE, Prose};
use super::rows::{Parts, Reader, Row};
use super::topics::{self, Topic};
use super::{Page, candidates, ranking, roles, title, unlinked};
use crate::news_words::names_news;

/// More bytes than this between two rows are no teaser.
const LONGEST_TEASER: usize = 1200;
/// For how many lists a selector of whole rows is looked for, and how many are tried for each.
const BY_ROWS: usize = 3;
const ROW_SELECTORS: usize = 8;

static PRICE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]\x01?円|[¥￥$€£]\x01? ?[0-9]|税込").expect("the pattern is valid"));

/// One of a page's lists, as read by its selector.
pub(super) struct List {
    pub selector: String,
    pub rows: Vec<Row>,
    topic: Topic,
    /// Whether it stands in navigation, a side column or a footer.
    is_marginal: bool,
    /// The tags from the root down to its first row.
    path: Digest,
}

/// The lists that a page is watched by, best first.
pub(super) struct Choice {
    pub lists: Vec<List>,
    pub doubt: Option<Doubt>,
}

impl Choice {
    pub(super) fn selector(&self) -> String {
        self.lists.iter().map(|list| list.selector.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl List {
    fn read(page: &Page<'_>, topics: &[Topic], selector: String) -> Option<List> {
        let outline = &page.outline;
        let items = outline.select(&super::matcher(&selector).ok()?);
        let rows = Reader { page: outline, dates: &page.dates, zone: &page.zone, parts: Parts::default() }.read(&items);
        let (first, middle) = (rows.first()?.element, rows[rows.len() / 2].element);
        let is_marginal = outline.upwards(middle).any(|outer| roles::weight(outline, &outline[outer]) < 1.0);
        let is_priced = |row: &&Row| PRICE.is_match(outline.text_of(row.element)) && !PRICE.is_match(&row.title);
        let is_named_news =
            || outline.upwards(first).take(4).any(|it| outline[it].is_called(&["news", "topics", "whatsnew"]));
        let topic = match topics[first] {
            _ if rows.iter().filter(is_priced).count() * 3 > rows.len() * 2 => Topic::Other,
            Topic::Unknown if is_named_news() => Topic::News,
            topic => topic,
        };
        Some(List { selector, topic, is_marginal, path: outline.path(first), rows })
    }

    fn reads_as(&self, other: &List) -> bool {
        let is_same = |(one, other): (&Row, &Row)| {
            (&one.link, &one.title, one.published) == (&other.link, &other.title, other.published)
        };
        self.rows.len() == other.rows.len() && self.rows.iter().zip(&other.rows).all(is_same)
    }

    fn is_dated(&self) -> bool {
        self.rows.iter().filter(|row| row.is_dated).count() * 5 >= self.rows.len() * 3
    }

    /// The parts of the page's text that it takes up. In a dated list, the teasers between the rows belong to it.
    fn spans(&self, page: &Outline<'_>) -> Vec<Range<usize>> {
        let rows: Vec<_> = self.rows.iter().map(|row| page[row.element].text.clone()).collect();
        let is_dated = self.is_dated();
        let span = |(at, row): (usize, &Range<usize>)| match rows.get(at + 1) {
            Some(next) if is_dated && (row.end..row.end + LONGEST_TEASER).contains(&next.start) => {
                row.start..next.start
            }
            _ => row.clone(),
        };
        rows.iter().enumerate().map(span).collect()
    }

    fn is_interleaved_with(&self, other: &List) -> bool {
        let extent = |list: &List| (list.rows[0].element, list.rows[list.rows.len() - 1].element);
        extent(self).0 <= extent(other).1 && extent(other).0 <= extent(self).1
    }

    /// Whether it is the full list, of which `other` features a few rows and the newest among them.
    fn is_source_of(&self, other: &List) -> bool {
        self.rows.len() >= 2 * other.rows.len() && self.has_newest_of(other)
    }

    /// Whether it has the newest row of `other`, and a newer one.
    fn continues(&self, other: &List) -> bool {
        self.has_newest_of(other) && self.newest() > other.newest()
    }

    fn has_newest_of(&self, other: &List) -> bool {
        let newest = other.rows.iter().filter(|row| row.link.is_some()).max_by_key(|row| row.published);
        newest.is_some_and(|newest| self.rows.iter().any(|row| row.link == newest.link))
    }

    fn newest(&self) -> Option<Time> {
        self.rows.iter().filter_map(|row| row.published).max()
    }

    /// Whether its dates run one way. A pinned row or two may break the order.
    fn is_in_order(&self) -> bool {
        let dates: Vec<Time> = self.rows.iter().filter_map(|row| row.published).collect();
        let steps = |is_step: fn(&[Time]) -> bool| dates.windows(2).filter(|pair| is_step(pair)).count();
        steps(|pair| pair[0] < pair[1]).min(steps(|pair| pair[0] > pair[1])) * 4 <= dates.len()
    }

    /// Whether it is dated, and neither its place nor its heading speaks against it.
    fn is_like_news(&self) -> bool {
        self.is_dated() && (self.topic == Topic::News || (self.topic == Topic::Unknown && !self.is_marginal))
    }

    /// Whether most of its links have a year in them, or lead to where the site keeps its news.
    fn leads_to_articles(&self, page: &Outline<'_>) -> bool {
        let folder = page.url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_year = |part: &str| part.len() == 4 && part.starts_with("20") && part.parse::<u16>().is_ok();
        let is_article = |path: &&str| {
            path.split('/').any(is_year)
                || names_news(path)
                || (self.topic == Topic::News && folder.len() > 1 && path.starts_with(folder))
        };
        let paths = self.rows.iter().filter_map(|row| Some(row.link.as_ref()?.path()));
        paths.filter(is_article).count() * 5 >= self.rows.len() * 4
    }
}

/// The page's plausible lists, best first. No two have much the same rows.
pub(super) fn lists(page: &Page<'_>) -> Vec<List> {
    let (outline, dates) = (&page.outline, &page.dates);
    let topics = topics::of_elements(outline);
    let read = |selector| List::read(page, &topics, selector);
    let mut lists: Vec<List> = ranking::selectors(outline, dates, &topics).into_iter().filter_map(read).collect();
    for list in unlinked::selectors(outline, dates, &unlinked::all(outline, dates)).into_iter().filter_map(read) {
        // A selector of rows goes on matching when the last of them that has a link has left.
        match lists.iter().position(|other| shared_rows(other, &list) * 2 > other.rows.len()) {
            Some(same) if list.is_in_order() => lists[same] = list,
            None if list.topic == Topic::News || list.rows.len() >= 3 => lists.push(list),
            _ => {}
        }
    }
    let outranks = |list: &List, best: &List| {
        let is_weak = !best.is_dated() && !best.leads_to_articles(outline);
        let is_called_news = list.topic == Topic::News && (is_weak || !list.is_marginal);
        match (list.is_like_news(), best.is_like_news()) {
            (true, true) => !list.is_marginal && list.is_source_of(best) && !list.is_interleaved_with(best),
            (true, false) => is_called_news || (is_weak && list.rows.len() >= 3),
            (false, _) => false,
        }
    };
    if let Some(better) = lists.iter().position(|list| outranks(list, &lists[0])) {
        lists[..=better].rotate_right(1);
    }
    for list in lists.iter_mut().filter(|list| list.is_like_news() && list.selector.contains('>')).take(BY_ROWS) {
        // A path down to each link misses the one row that is set in bold or lacks a cell, and that row matters most.
        let by_rows = candidates::selectors_of(outline, list.rows[0].element).into_iter().take(ROW_SELECTORS);
        if let Some(same) = by_rows.filter_map(read).find(|other| other.reads_as(list)) {
            list.selector = same.selector;
        }
    }
    lists
}

fn shared_rows(one: &List, other: &List) -> usize {
    let elements: HashSet<Index> = one.rows.iter().map(|row| row.element).collect();
    other.rows.iter().filter(|row| elements.contains(&row.element)).count()
}

/// The best list, with the others that are part of the same news: further tabs or blocks, and pinned rows.
pub(super) fn choose(page: &Page<'_>) -> Option<Choice> {
    let mut lists = lists(page).into_iter();
    let mut chosen = vec![lists.next()?];
    for list in lists {
        let best = &chosen[0];
        let is_same_news =
            list.path == best.path || list.continues(best) || (list.topic == Topic::News && list.newest().is_some());
        let is_apart = chosen.iter().all(|other| !other.is_interleaved_with(&list));
        if best.is_like_news()
            && list.is_like_news()
            && !list.is_marginal
            && list.is_in_order()
            && is_same_news
            && is_apart
        {
            chosen.push(list);
        }
    }
    Some(Choice { doubt: doubt(page, &chosen), lists: chosen })
}

/// The doubt about watching a page by these lists, of which the first is the best.
pub(super) fn doubt(page: &Page<'_>, lists: &[List]) -> Option<Doubt> {
    weakness(page, lists).map(|weakness| Doubt::weak(format!("the list may not be the site's news: {weakness}")))
}

fn weakness(page: &Page<'_>, lists: &[List]) -> Option<&'static str> {
    let (outline, list) = (&page.outline, &lists[0]);
    let spans: Vec<_> = lists.iter().flat_map(|list| list.spans(outline)).collect();
    let listed: usize = spans.iter().map(|span| title::width(&outline.text[span.clone()])).sum();
    let Prose { before, all } = Prose::outside(outline, &spans);
    let is_long = list.is_dated() && list.rows.len() >= 10 && listed > 2 * all;
    let is_front_page_news = list.topic == Topic::News && list.is_dated() && roles::is_front_page(outline.url);
    if !is_front_page_news && !is_long && (before >= ARTICLE || (all >= ARTICLE && all > listed)) {
        Some("the page reads as one article, and these rows stand beside it")
    } else if list.topic == Topic::Selection {
        Some("its heading calls it related, recommended or most read")
    } else if list.topic == Topic::Other && topics::of_text(&outline.title()) != Topic::Other {
        Some("its heading or its prices show products, features or events")
    } else if list.is_marginal && !list.is_like_news() && !is_long {
        Some("it stands in a menu, a side column or a footer")
    } else if !list.is_dated() && (list.rows.len() < 3 || !list.leads_to_articles(outline)) {
        Some("its rows have no dates, and their links do not look like those of articles")
    } else {
        None
    }
}
