//! The conditions that an entry must meet.

use crate::folding::fold;
use crate::query::{Field, Query, Searchable};

/// Conditions that an entry must all meet: literal words, and queries.
#[derive(Clone, Debug, Default)]
pub struct Filter(Vec<Query>);

impl Filter {
    /// Passes an entry with one of `include` (if there are any) and none of `exclude`.
    pub fn new(include: &[String], exclude: &[String]) -> Filter {
        let any_of = |words: &[String]| {
            let words = words.iter().map(|word| fold(word)).filter(|word| !word.is_empty());
            let words: Vec<Query> = words.map(|word| Query::Contains(Field::Text, word)).collect();
            (!words.is_empty()).then_some(Query::Any(words))
        };
        Filter::default().and(any_of(include)).and(any_of(exclude).map(|excluded| Query::Not(Box::new(excluded))))
    }

    /// Passes an entry with all of these words.
    pub fn search(words: &str) -> Filter {
        Filter(fold(words).split_whitespace().map(|word| Query::Contains(Field::Text, word.to_owned())).collect())
    }

    /// Adds conditions.
    pub fn and(mut self, queries: impl IntoIterator<Item = Query>) -> Filter {
        self.0.extend(queries);
        self
    }

    pub fn conditions(&self) -> &[Query] {
        &self.0
    }

    /// Whether it passes everything.
    pub fn is_open(&self) -> bool {
        self.0.is_empty()
    }

    pub fn passes(&self, entry: &Searchable<'_>) -> bool {
        self.0.iter().all(|query| query.matches(entry))
    }
}

#[cfg(test)]
mod tests {
    use shinchaku_records::Entry;

    use super::*;

    fn passes(filter: &Filter, text: &str) -> bool {
        filter.passes(&Searchable::of_entry(&Entry { title: Some(text.into()), ..Entry::default() }, str::to_owned))
    }

    #[test]
    fn case_and_width_are_ignored() {
        assert!(passes(&Filter::search("ビール"), "新しいﾋﾞｰﾙを発売"));
        assert!(passes(&Filter::search("rust\u{3000}ПРИВЕТ"), "ＲＵＳＴ, привет"));
        assert!(!passes(&Filter::search("ビール rust"), "ビール"));
    }

    #[test]
    fn one_included_word_is_enough_and_an_excluded_one_wins() {
        let filter = Filter::new(&["beer".into(), "red  wine".into()], &["advert".into()]);
        assert!(passes(&filter, "Red wine") && !passes(&filter, "wine") && !passes(&filter, "Beer advert"));
    }
}
