//! The sets of a page's links that a short selector can name.
//!
//! A selector here is a scope and a tail, as in `ul.news` and `li > a`. Each link is entered under every such pair
//! that it matches, so one pass gives each pair's whole set.

use std::collections::HashMap;

use super::outline::{Element, Index, Outline};

/// How many elements above a link its tail may begin.
const TAIL_LENGTH: usize = 4;
/// How many of an element's classes are tried.
const CLASSES: usize = 5;
/// How many pairs of link and selector are looked at. A page with more is judged by its beginning.
const BUDGET: usize = 3_000_000;

/// Classes that name the content, and so tend to outlast a restyling.
#[rustfmt::skip]
const CONTENT_WORDS: &[&str] = &[
    "news", "post", "posts", "article", "articles", "entry", "entries", "title", "headline", "list", "item", "topics", "info",
    "press", "release", "releases", "story", "blog", "event", "events", "card",
];
/// Classes that come and go with an item's place, state or look.
#[rustfmt::skip]
const PASSING_WORDS: &[&str] = &[
    "odd", "even", "first", "last", "active", "current", "selected", "new", "sticky", "clearfix", "cf", "clear", "hover",
    "col", "flex", "hidden", "hide", "lazy", "thumbnail", "publish", "standard",
];
const PASSING_STARTS: &[&str] =
    &["tag-", "category-", "author-", "has-", "is-", "css-", "sc-", "jsx-", "svelte-", "astro-"];

/// A piece of a selector, with a measure of how likely it is to break.
#[derive(Clone)]
struct Piece {
    css: String,
    cost: u32,
}

pub(super) struct Candidate {
    pub selector: String,
    /// How likely the selector is to break, or to catch something else, when the page changes.
    pub cost: u32,
    pub anchors: Vec<Index>,
}

/// Gives pieces numbers, so that a pair of them is a cheap key.
#[derive(Default)]
struct Pieces {
    numbers: HashMap<String, usize>,
    all: Vec<Piece>,
}

impl Pieces {
    fn number(&mut self, piece: Piece) -> usize {
        *self.numbers.entry(piece.css.clone()).or_insert_with(|| {
            self.all.push(piece);
            self.all.len() - 1
        })
    }
}

/// Each set of links once, under its steadiest selector.
pub(super) fn all(page: &Outline<'_>) -> Vec<Candidate> {
    let places = places(page);
    let names: Vec<Vec<Piece>> = page.elements.iter().map(names).collect();
    let mut pieces = Pieces::default();
    let scopes: Vec<Vec<usize>> = (0..page.elements.len())
        .map(|index| scopes(page, &names, &places, index).into_iter().map(|scope| pieces.number(scope)).collect())
        .collect();

    let mut sets: HashMap<(usize, usize), Vec<Index>> = HashMap::new();
    let mut spent = 0;
    for anchor in (0..page.elements.len()).filter(|index| page[*index].link.is_some()) {
        for (top, tail) in tails(page, &names, &places, anchor) {
            let tail = pieces.number(tail);
            for scope in page.upwards(top).skip(1).flat_map(|outer| &scopes[outer]) {
                let set = sets.entry((*scope, tail)).or_default();
                if set.last() != Some(&anchor) {
                    set.push(anchor);
                }
                spent += 1;
            }
        }
        if spent > BUDGET {
            break;
        }
    }

    let mut steadiest: HashMap<Vec<Index>, (u32, String)> = HashMap::new();
    for ((scope, tail), anchors) in sets {
        let (scope, tail) = (&pieces.all[scope], &pieces.all[tail]);
        let cost = scope.cost + tail.cost;
        if steadiest.get(&anchors).is_none_or(|(least, _)| cost <= *least) {
            let named = (cost, format!("{} {}", scope.css, tail.css));
            steadiest.entry(anchors).and_modify(|best| *best = named.clone().min(best.clone())).or_insert(named);
        }
    }
    steadiest.into_iter().map(|(anchors, (cost, selector))| Candidate { selector, cost, anchors }).collect()
}

/// Selectors that match this element and those like it, steadiest first.
pub(super) fn selectors_of(page: &Outline<'_>, index: Index) -> Vec<String> {
    let places = places(page);
    let names: Vec<Vec<Piece>> = page.elements.iter().map(names).collect();
    let mut selectors = Vec::new();
    for (height, outer) in page.upwards(index).skip(1).enumerate() {
        for scope in scopes(page, &names, &places, outer) {
            for name in &names[index] {
                selectors.push((scope.cost + name.cost, format!("{} {}", scope.css, name.css)));
                selectors.extend(
                    (height == 0).then(|| (scope.cost + name.cost + 1, format!("{} > {}", scope.css, name.css))),
                );
            }
        }
    }
    selectors.sort_by_key(|(cost, _)| *cost);
    selectors.into_iter().map(|(_, selector)| selector).collect()
}

/// Each element's number among its siblings of the same name, and whether it is the last of them.
fn places(page: &Outline<'_>) -> Vec<(usize, bool)> {
    let mut latest: HashMap<(Option<Index>, &str), Index> = HashMap::new();
    let mut places: Vec<(usize, bool)> = Vec::with_capacity(page.elements.len());
    for (index, element) in page.elements.iter().enumerate() {
        let before = latest.insert((element.parent, &element.name), index).map_or(0, |previous| {
            places[previous].1 = false;
            places[previous].0
        });
        places.push((before + 1, true));
    }
    places
}

/// The ways to name one element: first by its tag alone, then with its id or a class.
fn names(element: &Element<'_>) -> Vec<Piece> {
    let tag = if is_identifier(&element.name) { element.name.as_str() } else { "*" };
    let (id, classes) = (element.node.id_attr().unwrap_or_default(), element.node.class().unwrap_or_default());
    let lasting =
        classes.split_ascii_whitespace().filter(|class| is_lasting(class)).take(CLASSES).map(|class| ('.', class));
    let named = Some(('#', &*id)).filter(|(_, id)| is_lasting(id)).into_iter().chain(lasting).map(|(sign, name)| {
        let lower = name.to_ascii_lowercase();
        // The page's main part lasts too, but other lists may come to stand in it.
        let cost = if CONTENT_WORDS.iter().any(|word| lower.contains(word)) {
            0
        } else if lower.contains("main") || lower.contains("content") {
            1
        } else {
            3
        };
        Piece {
            css: format!("{tag}{sign}{name}"),
            cost: cost + 2 * u32::from(name.contains(|c: char| c.is_ascii_digit())),
        }
    });
    let cost = if element.is(&["article", "main"]) || element.is_heading() { 1 } else { 2 };
    [Piece { css: tag.to_owned(), cost }].into_iter().chain(named).collect()
}

fn scopes(page: &Outline<'_>, names: &[Vec<Piece>], places: &[(usize, bool)], index: Index) -> Vec<Piece> {
    let element = &page[index];
    let tag = &names[index][0];
    // The classes of these change from page to page and from day to day.
    if element.is(&["html", "body"]) {
        return vec![Piece { css: "body".into(), cost: 9 }; usize::from(element.is(&["body"]))];
    }
    let mut scopes = names[index][1..].to_vec();
    if element.is(&["main", "article", "section", "dl", "table", "ul", "ol"]) {
        scopes.push(Piece { cost: tag.cost * 3, ..tag.clone() });
    }
    // With no name to go by, only its place tells one list from the next.
    if let Some(parent) = element.parent.filter(|_| element.is(&["section", "dl", "table", "ul", "ol", "td", "div"])) {
        let place = |outer: &Piece| Piece {
            css: format!("{} > {}:nth-of-type({})", outer.css, tag.css, places[index].0),
            cost: outer.cost + 14,
        };
        scopes.extend(names[parent].iter().take(if page[parent].is(&["body"]) { 1 } else { 2 }).map(place));
    }
    scopes
}

/// The ways to name a link by itself and the elements just above it, each with the element at which it begins.
fn tails(page: &Outline<'_>, names: &[Vec<Piece>], places: &[(usize, bool)], anchor: Index) -> Vec<(Index, Piece)> {
    // Any link at all within the scope is too easily a new banner's.
    let mut tails: Vec<_> = names[anchor].iter().map(|name| (anchor, name.clone())).collect();
    tails[0].1.cost = if page[anchor].is(&["a"]) { 8 } else { 2 };
    let tag = &names[anchor][0].css;
    let mut paths = vec![Piece { css: tag.clone(), cost: 0 }];
    if places[anchor].0 == 1 {
        paths.push(Piece { css: format!("{tag}:first-of-type"), cost: 6 });
    }
    if (2..=4).contains(&places[anchor].0) {
        paths.push(Piece { css: format!("{tag}:nth-of-type({})", places[anchor].0), cost: 9 });
    }
    if places[anchor].1 {
        paths.push(Piece { css: format!("{tag}:last-of-type"), cost: 7 });
    }
    for (height, outer) in page.upwards(anchor).skip(1).take(TAIL_LENGTH).enumerate() {
        let over = |name: &Piece, path: &Piece| Piece {
            css: format!("{} > {}", name.css, path.css),
            cost: name.cost + path.cost + 2,
        };
        for name in &names[outer] {
            tails.extend(paths.iter().map(|path| (outer, over(name, path))));
        }
        if page[outer].is(&["td"]) {
            let column = Piece { css: format!("td:nth-of-type({})", places[outer].0), cost: 5 };
            tails.extend(paths.iter().map(|path| (outer, over(&column, path))));
        }
        paths.truncate(if height == 0 { 3 } else { 1 });
        paths = paths.iter().map(|path| over(&names[outer][0], path)).collect();
    }
    for outer in
        page.upwards(anchor).skip(1).filter(|it| page[*it].is_heading() || page[*it].is(&["li", "dd", "dt", "tr"]))
    {
        let around = |name: &Piece| (outer, Piece { css: format!("{} {tag}", name.css), cost: name.cost + 1 });
        tails.extend(names[outer].iter().map(around));
        if page[outer].is(&["h1", "h2", "h3", "h4"]) {
            tails.push(around(&Piece { css: ":is(h1, h2, h3, h4)".into(), cost: 4 }));
        }
    }
    tails
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
}

/// Whether a class or id is likely to be there tomorrow: no state, no post's number or year, and no hash.
fn is_lasting(name: &str) -> bool {
    let is_generated = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits > 2
            || (part.len() > 4
                && part.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit()))
    };
    is_identifier(name)
        && !PASSING_STARTS.iter().any(|start| name.starts_with(start) && !name.ends_with("list"))
        && !name.split(['-', '_']).any(|part| PASSING_WORDS.contains(&part) || is_generated(part))
}
