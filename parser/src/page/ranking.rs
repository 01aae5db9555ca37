//! Which of a page's sets of links is its list of articles.
//!
//! A link earns for looking like a headline, and for a date and a teaser in its row. A set earns the mean of its links,
//! and less than in proportion for its size, so that a long menu loses to a short list and strays lower the score.

use std::collections::{HashMap, HashSet};

use shinchaku_shared::ids::Digest;
use shinchaku_shared::time::Time;
use url::Position;

use super::candidates::{self, Candidate};
use super::dates::{Dates, Standing};
use super::outline::{Index, Outline};
use super::topics::Topic;
use super::{roles, row_bounds, title};

const PROPOSALS: usize = 8;
/// The mean merit below which a set is a menu rather than a list.
const LEAST_MERIT: f64 = 0.33;
/// Beyond this many links, size says nothing more.
const FULL_SIZE: f64 = 40.0;

/// What can be said of a link without knowing its list.
struct Link {
    /// What it leads to, fragment aside.
    target: Digest,
    /// The tags from the root down to it.
    path: Digest,
    /// The same, but equal for the headings of all `article` elements: a lead story is set apart from the rest.
    kind: Digest,
    is_heading: bool,
    /// Whether it stands under a heading that says news.
    is_news: bool,
    /// From 0 to 1: how much its text is like a headline.
    wording: f64,
    merit: f64,
    /// Whether the same words lead to the same place elsewhere on the page, as in menus at the top and the foot.
    is_echoed: bool,
}

/// The links of one shape within a set.
#[derive(Default)]
struct Share {
    merit: f64,
    links: f64,
}

struct Ranked {
    candidate: Candidate,
    score: f64,
    /// Whether nearly all of its rows have dates.
    is_dated: bool,
    /// The date of its newest row.
    newest: Option<Time>,
}

/// Selectors for the page's plausible lists, best first.
pub(super) fn selectors(page: &Outline<'_>, dates: &Dates, topics: &[Topic]) -> Vec<String> {
    let weights: Vec<f64> = page.elements.iter().map(|element| roles::weight(page, element)).collect();
    let mut links: HashMap<Index, Link> = (0..page.elements.len())
        .filter_map(|index| Some((index, link(page, dates, &weights, topics[index], index)?)))
        .collect();
    mark_echoes(page, &mut links);
    let mut ranked: Vec<Ranked> =
        (candidates::all(page).into_iter()).filter_map(|candidate| rank(page, dates, &links, candidate)).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.candidate.selector.cmp(&b.candidate.selector)));

    // A dated list is proposed even if a wider set, which mixes it with undated links, has scored higher.
    let (mut taken, mut taken_dated) = (HashSet::new(), HashSet::new());
    let (mut taken_anchors, mut taken_newest) = (HashSet::new(), None);
    let is_another_list = |Ranked { candidate, is_dated, newest, .. }: &Ranked| {
        let targets: HashSet<Digest> = candidate.anchors.iter().map(|anchor| links[anchor].target).collect();
        let (known, parts) = if *is_dated { (&taken_dated, 2) } else { (&taken, 4) };
        // A block of the latest news may repeat much of an archive beside it, which gains no rows any more.
        let goes_further = *is_dated
            && *newest > taken_newest
            && !candidate.anchors.iter().any(|anchor| taken_anchors.contains(anchor));
        let is_new = goes_further || targets.intersection(known).count() * parts <= targets.len();
        if is_new {
            taken_anchors.extend(candidate.anchors.iter().copied());
            taken_newest = taken_newest.max(*newest);
            taken_dated.extend(targets.iter().copied().filter(|_| *is_dated));
            taken.extend(targets);
        }
        is_new
    };
    ranked.into_iter().filter(is_another_list).take(PROPOSALS).map(|ranked| ranked.candidate.selector).collect()
}

fn link(page: &Outline<'_>, dates: &Dates, weights: &[f64], topic: Topic, anchor: Index) -> Option<Link> {
    let url = page[anchor].link.as_ref()?;
    let text = title::of(page, dates, anchor, None);
    let has_text = page.text_of(anchor).contains(char::is_alphanumeric);
    let wording = match title::width(&text) as f64 {
        _ if roles::is_permalink(page, anchor) => 1.0,
        _ if title::is_pointer(&text) || !text.contains(char::is_alphabetic) => 0.0,
        width => (0.25 + 0.75 * (width - 8.0) / 24.0).clamp(0.2, 1.0) * if has_text { 1.0 } else { 0.5 },
    };
    let nearby = || page.upwards(anchor).take(3).map(|outer| &page[outer]);
    let is_heading = title::heading(page, anchor).is_some()
        || nearby().any(|it| it.is_heading() || it.is_called(title::TITLE_WORDS));
    let place = page.upwards(anchor).map(|outer| weights[outer]);
    let (worst, best) = place.fold((1.0, 1.0), |(worst, best), weight| (weight.min(worst), weight.max(best)));
    let address = &url[Position::BeforePath..Position::AfterQuery];
    let is_specific = address.contains(|c: char| c.is_ascii_digit()) || address.trim_matches('/').contains(['/', '-']);
    let site = |url: &url::Url| url.host_str().unwrap_or_default().trim_start_matches("www.").to_owned();
    let signs = [
        (is_heading, 1.6),
        (is_specific, 1.2),
        (site(url) != site(page.url), 0.8),
        (address == "/", 0.4),
        (url.fragment().is_some(), 0.7),
        (roles::is_index_link(page, anchor), 0.15),
        (roles::is_to_itself(page, anchor), 0.05),
        (is_in_sentence(page, anchor) || nearby().any(|it| it.node.has_class("e-content")), 0.3),
        (roles::is_permalink(page, anchor), 1.6),
        (topic == Topic::Selection, 0.4),
        (topic == Topic::Other, 0.7),
    ];
    let path = page.path(anchor);
    let heads_article = is_heading && page.upwards(anchor).take(5).any(|outer| page[outer].is(&["article"]));
    Some(Link {
        target: Digest::of(&url[..Position::AfterQuery]),
        path,
        kind: if heads_article { Digest::default() } else { path },
        is_heading,
        is_news: topic == Topic::News,
        wording: if is_heading && wording > 0.0 { wording.max(0.6) } else { wording },
        merit: worst * best * product(signs),
        is_echoed: false,
    })
}

fn mark_echoes(page: &Outline<'_>, links: &mut HashMap<Index, Link>) {
    let mut counts: HashMap<(Digest, &str), usize> = HashMap::new();
    for (anchor, link) in links.iter() {
        *counts.entry((link.target, page.text_of(*anchor))).or_default() += 1;
    }
    for (anchor, link) in links {
        link.is_echoed = counts[&(link.target, page.text_of(*anchor))] > 1;
    }
}

fn is_in_sentence(page: &Outline<'_>, anchor: Index) -> bool {
    let Some(block) = page.upwards(anchor).skip(1).find(|outer| !page[*outer].is(&["b", "em", "i", "strong"])) else {
        return false;
    };
    let has_lines = || page.subtree(block).take(50).any(|inner| page[inner].is(&["br"]));
    page[block].is(&["p"]) && page[block].text.len() > 2 * page[anchor].text.len() + 40 && !has_lines()
}

fn rank(page: &Outline<'_>, dates: &Dates, links: &HashMap<Index, Link>, candidate: Candidate) -> Option<Ranked> {
    let mut anchors = candidate.anchors.clone();
    anchors.dedup_by_key(|anchor| links[anchor].target);
    let rows = row_bounds::around(page, &anchors);
    let dated = dates.of_rows(page, &anchors, &rows);
    let mut targets = HashSet::new();
    let mut shapes: [HashMap<(Digest, bool), Share>; 2] = Default::default();
    let (mut total, mut with_date) = (0.0, 0.0);
    for ((anchor, row), date) in anchors.iter().zip(&rows).zip(&dated) {
        let link = &links[anchor];
        if !targets.insert(link.target) {
            continue;
        }
        let teaser = page[*row].text.len().saturating_sub(page[*anchor].text.len()) as f64;
        let has_date = date.is_some_and(|date| date.standing < Standing::Mentioned);
        // A row may have its headline as text, and link with "PDF" or "Read more".
        let wording = if link.wording == 0.0 && teaser > 30.0 { 0.5 } else { link.wording.max(0.02) };
        let is_bare = !has_date && !link.is_heading && teaser < 30.0;
        let signs = [(has_date, 3.0), (is_bare && link.is_echoed, 0.3)];
        let merit = wording * link.merit * (1.0 + (teaser / 400.0).min(0.5)) * product(signs);
        total += merit;
        with_date += f64::from(u8::from(has_date));
        for (shapes, shape) in shapes.iter_mut().zip([link.path, link.kind]) {
            let share = shapes.entry((shape, has_date)).or_default();
            (share.merit, share.links) = (share.merit + merit, share.links + 1.0);
        }
    }
    let size = targets.len() as f64;
    let merit = total / size;
    let least = match targets.len() {
        1 if dated[0].is_some() && page[rows[0]].is(&["li", "dd", "dt", "tr"]) => 4.0 * LEAST_MERIT,
        1 => return None,
        2 => 1.5 * LEAST_MERIT,
        _ => LEAST_MERIT,
    };
    let leading = |shapes: &HashMap<_, Share>| {
        shapes
            .values()
            .max_by(|a, b| a.merit.total_cmp(&b.merit).then(a.links.total_cmp(&b.links)))
            .map_or(0.0, |share| share.links)
    };
    let uniformity = shapes.iter().map(leading).sum::<f64>() / 2.0 / size;
    let repeats = size / candidate.anchors.len() as f64;
    let steadiness = 1.0 - 0.004 * f64::from(candidate.cost);
    let extent = size.min(FULL_SIZE).powf(0.7) * (size / FULL_SIZE).max(1.0).powf(0.35);
    // Links under a heading that says news are a list of their own, apart from those under other headings.
    let is_mixed = anchors.iter().any(|anchor| links[anchor].is_news != links[&anchors[0]].is_news);
    let score =
        product([(is_mixed, 0.6)]) * merit * extent * (0.25 + 0.75 * uniformity) * repeats.powf(0.5) * steadiness;
    let newest = dated.iter().flatten().filter_map(|date| date.time).max();
    (merit >= least).then_some(Ranked { candidate, score, is_dated: with_date >= 0.8 * size, newest })
}

/// The product of the factors whose sign is present.
fn product(signs: impl IntoIterator<Item = (bool, f64)>) -> f64 {
    signs.into_iter().filter(|(present, _)| *present).map(|(_, factor)| factor).product()
}
