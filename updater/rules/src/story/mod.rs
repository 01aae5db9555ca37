//! Whether two entries tell one story: by their canonical link, or by near-identical text in different sources.
//!
//! When in doubt they are two stories, since a release that is hidden is worse than one that is shown twice.

mod text;

use std::time::Duration;

use shinchaku_shared::ids::{Digest, SourceId};
use shinchaku_shared::time::Time;

use self::text::{Text, letters};
use crate::folding::fold;
use crate::identity::address_key;

/// How far back the first entry of a story is looked for.
pub const WINDOW: Duration = Duration::from_hours(30 * 24);
/// The same words with dates further apart than this are a notice that is issued again.
const REPRINTED_WITHIN: Duration = Duration::from_hours(7 * 24);
/// Two texts that share half of their sentences have one of so many keys in common 99 times in 100.
const TEXT_KEYS: usize = 8;
/// A shorter sentence, in bytes, stands in too many texts to find a reprint by.
const SHORTEST_KEY_SENTENCE: usize = 30;

/// What is known of an entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts<'a> {
    pub source: SourceId,
    pub link: Option<&'a str>,
    /// The canonical link that its page names, or else where its redirects led.
    pub canonical: Option<&'a str>,
    pub title: Option<&'a str>,
    /// Plain text, with a line for each paragraph.
    pub text: &'a str,
    pub published: Option<Time>,
}

/// An entry, prepared for comparing.
#[derive(Clone, Debug)]
pub struct Candidate {
    source: SourceId,
    link: Option<Address>,
    canonical: Option<Address>,
    /// Folded.
    title: String,
    text: Text,
    published: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Address {
    host: Digest,
    key: Digest,
}

impl Address {
    /// `None` for a site's front page, which many sites name as the canonical link of every article.
    fn of(link: &str) -> Option<Address> {
        let (host, path) = link.split_once("://")?.1.split_once('/')?;
        let address = Address { host: Digest::of(host.trim_start_matches("www.")), key: address_key(link)? };
        (!path.is_empty()).then_some(address)
    }
}

impl Candidate {
    pub fn new(facts: Facts<'_>) -> Candidate {
        Candidate {
            source: facts.source,
            link: facts.link.and_then(Address::of),
            canonical: facts.canonical.and_then(Address::of),
            title: fold(facts.title.unwrap_or_default()),
            text: Text::new(facts.text),
            published: facts.published,
        }
    }

    /// What to look this entry up by: those that may tell the same story have a key in common with it.
    ///
    /// The keys of a text are the smallest digests of its sentences (a bottom-k MinHash).
    pub fn keys(&self) -> Vec<Digest> {
        let sentences = self.text.sentences.iter().filter(|it| it.len() >= SHORTEST_KEY_SENTENCE);
        let mut keys: Vec<Digest> = sentences.filter(|_| self.text.is_long_enough()).map(Digest::of).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.truncate(TEXT_KEYS);
        keys.extend(self.addresses().map(|address| address.key));
        // Among many releases from one template, the title finds the one that is meant.
        keys.extend((self.text.is_long_enough() && !self.title.is_empty()).then(|| Digest::of(letters(&self.title))));
        keys.dedup();
        keys
    }

    pub fn is_same_story(&self, other: &Candidate) -> bool {
        let shares_address = self.addresses().any(|ours| other.addresses().any(|theirs| ours == theirs));
        if self.source == other.source {
            // One source's pages share a template, and often a canonical link that is wrong.
            return shares_address && self.title == other.title && self.has_text_of(other);
        }
        self.credits(other)
            || other.credits(self)
            || (shares_address && self.is_same_page(other))
            || (self.has_text_of(other) && (self.title_fits(other) || other.title_fits(self)))
    }

    fn addresses(&self) -> impl Iterator<Item = Address> {
        self.link.into_iter().chain(self.canonical)
    }

    /// Whether this page names the other's, on another site, as its original.
    fn credits(&self, other: &Candidate) -> bool {
        let elsewhere = self.canonical.filter(|canonical| self.link.is_none_or(|link| link.host != canonical.host));
        elsewhere.is_some() && elsewhere == other.link
    }

    /// For two entries with an address in common, which may be that of a list or of a page that is rewritten.
    fn is_same_page(&self, other: &Candidate) -> bool {
        let (ours, theirs) = (letters(&self.title), letters(&other.title));
        if ours.is_empty() || theirs.is_empty() {
            return self.link.is_some() && self.link == other.link;
        }
        let is_contradicted = self.link != other.link && self.text.is_long_enough() && other.text.is_long_enough();
        (ours.contains(&theirs) || theirs.contains(&ours)) && self.is_close_in_time(other) && !is_contradicted
    }

    fn has_text_of(&self, other: &Candidate) -> bool {
        self.is_close_in_time(other) && self.text.is_reprint_of(&other.text)
    }

    fn is_close_in_time(&self, other: &Candidate) -> bool {
        self.published
            .zip(other.published)
            .is_none_or(|(one, other)| one.max(other).since(one.min(other)) <= REPRINTED_WITHIN)
    }

    /// Whether the other's title or text has each name and number of this title. A reprint may have a new headline, but
    /// two headlines that each name something else stand on two releases, however alike their texts are.
    fn title_fits(&self, other: &Candidate) -> bool {
        let their_title = terms(&other.title);
        let is_known = |term: &&str| {
            let is_number = term.starts_with(|first: char| first.is_ascii_digit());
            their_title.contains(term)
                || (!is_number && term.len() > 2 && (other.title.contains(term) || other.text.whole.contains(term)))
        };
        terms(&self.title).iter().all(is_known)
    }
}

/// The words and numbers of a title. In Japanese these are the runs of one script, hiragana aside.
fn terms(title: &str) -> Vec<&str> {
    let script = |character: char| match character {
        '0'..='9' => Some(0),
        '\u{3040}'..='\u{309f}' | '・' => None,
        '\u{30a0}'..='\u{30ff}' => Some(1),
        '\u{3400}'..='\u{9fff}' => Some(2),
        _ => character.is_alphabetic().then_some(3),
    };
    let (mut terms, mut rest) = (Vec::new(), title);
    while let Some(first) = rest.chars().next() {
        let (run, after) = rest.split_at(rest.find(|next| script(next) != script(first)).unwrap_or(rest.len()));
        terms.extend(script(first).map(|_| run));
        rest = after;
    }
    terms
}

#[cfg(test)]
mod tests;
