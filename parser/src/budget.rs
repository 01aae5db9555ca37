//! The one bound on what a document may become when it is read: the setting `MAX_EXPANSION`.
//!
//! A few bytes can stand for a node of a tree, or for a link with a long base, so the size of a document says little
//! about the memory that reading it takes. Two things are held to the budget, each in bytes of memory:
//!
//! - every tree (HTML, JSON, a mail's parts), by an estimate that is made before the tree is built;
//! - the text of all entries together, as they are sanitized.

use shinchaku_shared::outcome::{Failure, Reason};

use crate::Input;

/// How many times longer text can get by being escaped: `"` becomes `&quot;`.
pub(crate) const ESCAPED: usize = 6;
/// What a string or a member of a list takes besides its text.
pub(crate) const VALUE_BYTES: usize = 48;
/// A JSON object is a B-tree, whose first node has room for eleven fields.
const OBJECT_BYTES: usize = 640;

/// What is left of the budget. Spend from a copy for memory that is soon given back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    limit: usize,
    left: usize,
}

impl Budget {
    pub(crate) const fn new(limit: usize) -> Budget {
        Budget { limit, left: limit }
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), Failure> {
        self.left = self.left.checked_sub(bytes).ok_or_else(|| self.exceeded())?;
        Ok(())
    }

    /// Fails unless `bytes` more would fit.
    pub(crate) fn check(mut self, bytes: usize) -> Result<(), Failure> {
        self.spend(bytes)
    }

    pub(crate) fn left(self) -> usize {
        self.left
    }

    pub(crate) fn exceeded(self) -> Failure {
        let limit = shinchaku_shared::figures::exact_size(self.limit);
        let message = format!(
            "the document's elements, links and text would take more memory than the limit of {limit} \
             (SHINCHAKU_MAX_EXPANSION)"
        );
        Failure::new(Reason::TooLarge, message)
    }
}

impl Input<'_> {
    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.max_expansion)
    }

    /// Fails if a `serde_json::Value` of this text would not fit the budget, with a link for each object.
    pub(crate) fn check_json(&self, text: &str) -> Result<(), Failure> {
        estimate_json(text.as_bytes(), self.budget(), self.base_length())
    }

    pub(crate) fn base_length(&self) -> usize {
        self.url.map_or(0, |url| url.as_str().len())
    }
}

/// Fails if a `serde_json::Value` of this text would take more than `max_expansion` bytes.
pub fn check_json(text: &[u8], max_expansion: usize) -> Result<(), Failure> {
    estimate_json(text, Budget::new(max_expansion), 0)
}

fn estimate_json(text: &[u8], whole: Budget, link_bytes: usize) -> Result<(), Failure> {
    let (mut budget, mut rest) = (whole, text);
    budget.spend(text.len())?;
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'{' => budget.spend(OBJECT_BYTES + link_bytes)?,
            // A list starts with room for four members.
            b'[' => budget.spend(3 * VALUE_BYTES)?,
            b',' => budget.spend(VALUE_BYTES)?,
            b'"' => {
                let length = string_length(rest);
                whole.check(length.saturating_mul(ESCAPED))?;
                rest = &rest[length..];
            }
            _ => {}
        }
    }
    Ok(())
}

/// The length of a JSON string from after its opening quote, with its closing one.
fn string_length(text: &[u8]) -> usize {
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if text[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    text.len()
}
