//! Matching words, whatever their case and width.

use unicode_normalization::UnicodeNormalization;

/// The form in which text is compared: NFKC, lower case, and single spaces.
pub fn fold(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().flat_map(char::to_lowercase).map(|letter| if letter == 'ς' { 'σ' } else { letter }).collect()
    };
    lower.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Words that a text must or must not have.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    any: Vec<String>,
    all: Vec<String>,
    none: Vec<String>,
}

impl Filter {
    /// Passes a text with one of `include` (if there are any) and none of `exclude`.
    pub fn new(include: &[String], exclude: &[String]) -> Filter {
        let folded = |words: &[String]| words.iter().map(|word| fold(word)).filter(|word| !word.is_empty()).collect();
        Filter { any: folded(include), all: Vec::new(), none: folded(exclude) }
    }

    /// Passes a text with all of these words.
    pub fn search(words: &str) -> Filter {
        Filter { all: fold(words).split_whitespace().map(str::to_owned).collect(), ..Filter::default() }
    }

    /// Whether it passes everything.
    pub fn is_open(&self) -> bool {
        self.any.is_empty() && self.all.is_empty() && self.none.is_empty()
    }

    /// `parts` gives the plain texts to look in. It is not called by a filter that is open.
    pub fn passes<Parts: IntoIterator<Item = String>>(&self, parts: impl FnOnce() -> Parts) -> bool {
        if self.is_open() {
            return true;
        }
        let parts: Vec<String> = parts().into_iter().map(|part| fold(&part)).collect();
        let has = |word: &String| parts.iter().any(|part| part.contains(word.as_str()));
        (self.any.is_empty() || self.any.iter().any(has)) && self.all.iter().all(has) && !self.none.iter().any(has)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(filter: &Filter, text: &str) -> bool {
        filter.passes(|| [text.to_owned()])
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
