//! How much running text a page has. A page with much of it is an article, whatever lists stand around that.

use std::ops::Range;

use super::outline::{BREAK, Outline};
use super::title;

/// A run of text at least this wide, its links aside, is prose.
const PARAGRAPH: usize = 80;
/// The width of a short article.
pub(super) const ARTICLE: usize = 500;

/// Widths, as [`title::width`] measures them.
pub(super) struct Prose {
    /// Of what stands before the list.
    pub before: usize,
    pub all: usize,
}

impl Prose {
    /// The prose outside links, navigation, footers, and the parts of the text that a list takes up.
    pub(super) fn outside(page: &Outline<'_>, list: &[Range<usize>]) -> Prose {
        let first = list.iter().map(|span| span.start).min().unwrap_or_default();
        let mut is_left_out = vec![false; page.text.len()];
        let aside =
            page.elements.iter().filter(|element| element.link.is_some() || element.is(&["nav", "footer", "noscript"]));
        for span in aside.map(|element| &element.text).chain(list) {
            is_left_out[span.clone()].fill(true);
        }
        let (mut prose, mut start) = (Prose { before: 0, all: 0 }, 0);
        for run in page.text.split_inclusive(BREAK) {
            let kept: String = run.char_indices().filter(|(at, _)| !is_left_out[start + at]).map(|(_, c)| c).collect();
            let width = Some(title::width(&kept)).filter(|width| *width >= PARAGRAPH).unwrap_or_default();
            prose.all += width;
            prose.before += if start < first { width } else { 0 };
            start += run.len();
        }
        prose
    }
}

pub(super) fn is_article(page: &Outline<'_>) -> bool {
    Prose::outside(page, &[]).all >= ARTICLE
}
