//! Grams: two CJK characters in a row, or any three others. A text that contains a word has all of the word's grams.

/// The hash of a gram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gram(u32);

impl Gram {
    fn of(characters: [char; 3]) -> Gram {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let packed = characters.into_iter().fold(0, |packed, character| packed << 21 | u64::from(character));
        let mixed = packed.wrapping_mul(ODD);
        Gram(((mixed ^ mixed >> 32).wrapping_mul(ODD) >> 32) as u32)
    }

    /// Which of a segment's rows holds it. A segment has as many buckets as its size.
    pub fn bucket(self, size: usize) -> usize {
        self.0 as usize % size
    }

    /// What tells it from the other grams of its bucket.
    pub(super) fn key(self) -> u32 {
        self.0 >> 16
    }
}

/// From the CJK radicals on, where a single character carries about as much as a syllable or a word.
fn is_cjk(character: char) -> bool {
    character >= '\u{2e80}'
}

/// The grams of a folded text, in order and with repeats.
pub(super) fn grams(folded: &str) -> impl Iterator<Item = Gram> {
    let mut before = [None; 2];
    folded.chars().filter_map(move |third| {
        let [first, second] = before;
        before = [second, Some(third)];
        match (first, second?) {
            (_, second) if is_cjk(second) && is_cjk(third) => Some(Gram::of(['\0', second, third])),
            (first, second) => Some(Gram::of([first?, second, third])),
        }
    })
}
