//! Whether two texts are one release.
//!
//! Similarity alone cannot tell: two releases from one template may differ in a single name or number. But a reprint
//! only adds or drops whole sentences, such as a wire service's dateline and footer, while a template has other words
//! in the same place. So texts are compared sentence by sentence, and any such replacement makes them two.

use std::collections::{BTreeSet, HashSet};

use crate::folding::fold;

/// A shorter text, such as "Read more on our site", says too little to be recognized. In bytes.
const SHORTEST: usize = 150;
/// The comparison takes time in the square of the length, so longer texts are known by their links only. In bytes.
const LONGEST: usize = 100_000;
/// So many bytes at the start or the end of two sentences show that they were written from one template.
const SHARED_EDGE: usize = 12;

/// A text in the form in which it is compared.
#[derive(Clone, Debug, Default)]
pub(super) struct Text {
    /// Each without its punctuation and spaces.
    pub sentences: Vec<String>,
    /// All of them, joined.
    pub whole: String,
}

impl Text {
    /// Paragraphs are parted by line breaks.
    pub(super) fn new(text: &str) -> Text {
        if text.len() > LONGEST {
            return Text::default();
        }
        let mut sentences = Vec::new();
        for line in text.lines() {
            let line = [". ", "--", " - "].iter().fold(fold(line), |line, mark| line.replace(mark, "。"));
            sentences.extend(line.split(['。', '!', '?', '–', '—']).map(letters).filter(|it| !it.is_empty()));
        }
        Text { whole: sentences.concat(), sentences }
    }

    pub(super) fn is_long_enough(&self) -> bool {
        self.whole.len() >= SHORTEST
    }

    /// Whether the two share at least half of all that they say, and neither has replaced anything of the other's.
    pub(super) fn is_reprint_of(&self, other: &Text) -> bool {
        if !self.is_long_enough() || !other.is_long_enough() {
            return false;
        }
        let (ours, theirs) = (self.additions_to(other), other.additions_to(self));
        let added: usize = ours.iter().chain(&theirs).map(|addition| addition.sentence.len()).sum();
        let shared = (self.whole.len() + other.whole.len() - added) / 2;
        shared >= added.max(SHORTEST) && !ours.iter().any(|one| theirs.iter().any(|other| one.replaces(other)))
    }

    /// The sentences that `other` lacks.
    fn additions_to(&self, other: &Text) -> Vec<Addition<'_>> {
        let known: HashSet<&String> = other.sentences.iter().collect();
        // Sites break lines differently, so a sentence may be part of a longer one. A short one, such as a table's
        // cell, could be found anywhere by chance.
        let is_shared = |sentence: &String| {
            known.contains(sentence) || (sentence.len() >= 2 * SHARED_EDGE && other.whole.contains(sentence.as_str()))
        };
        let shared: Vec<bool> = self.sentences.iter().map(is_shared).collect();
        let last_shared = shared.iter().rposition(|is_shared| *is_shared).unwrap_or_default();
        let (mut additions, mut after) = (Vec::new(), None);
        for (index, sentence) in self.sentences.iter().enumerate() {
            if shared[index] {
                after = Some(sentence.as_str());
            } else {
                let place = after
                    .map_or(Place::Start, |after| if index > last_shared { Place::End } else { Place::After(after) });
                additions.push(Addition { sentence, place });
            }
        }
        additions
    }
}

#[derive(PartialEq)]
enum Place<'a> {
    Start,
    /// Between shared sentences, following this one.
    After(&'a str),
    End,
}

struct Addition<'a> {
    sentence: &'a str,
    place: Place<'a>,
}

impl Addition<'_> {
    fn replaces(&self, other: &Addition<'_>) -> bool {
        let (ours, theirs) = (self.sentence.as_bytes(), other.sentence.as_bytes());
        let same_start = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
        let same_end = ours.iter().rev().zip(theirs.iter().rev()).take_while(|(one, other)| one == other).count();
        let is_reworded = same_start + same_end >= SHARED_EDGE.min(ours.len().max(theirs.len()).div_ceil(2));
        // Each site puts its own words before and after a release. Other figures there may be the release's own.
        is_reworded
            || (self.place == other.place && (matches!(self.place, Place::After(_)) || self.has_other_figures(other)))
    }

    fn has_other_figures(&self, other: &Addition<'_>) -> bool {
        let digits = |sentence: &str| sentence.chars().filter(char::is_ascii_digit).collect::<BTreeSet<char>>();
        let (ours, theirs) = (digits(self.sentence), digits(other.sentence));
        !ours.is_subset(&theirs) && !theirs.is_subset(&ours)
    }
}

/// The letters and digits of folded text, with the marks that change a number.
pub(super) fn letters(text: &str) -> String {
    let is_kept = |(at, character): &(usize, char)| {
        character.is_alphanumeric()
            || (matches!(character, '.' | '+' | '-') && text[at + 1..].starts_with(|next: char| next.is_ascii_digit()))
    };
    text.char_indices().filter(is_kept).map(|(_, character)| character).collect()
}
