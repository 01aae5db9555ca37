//! The query language: words, `OR`, `NOT`, phrases, parentheses, fields and regular expressions.

mod parse;
mod searchable;
#[cfg(test)]
mod tests;
mod tokens;

use std::fmt;
use std::str::FromStr;

use regex::Regex;
pub use searchable::{Field, Searchable};

/// How many characters a query may have.
const LONGEST: usize = 4000;
/// How many characters of the query an error quotes, on each side of the mistake.
const QUOTED: usize = 30;

/// A condition on an entry.
#[derive(Clone, Debug)]
pub enum Query {
    /// The field contains this folded text.
    Contains(Field, String),
    /// The folded text of the field has a match.
    Matches(Field, Regex),
    Not(Box<Query>),
    All(Vec<Query>),
    Any(Vec<Query>),
}

impl Query {
    pub fn matches(&self, entry: &Searchable<'_>) -> bool {
        match self {
            Query::Contains(field, text) => entry.any_part(*field, |part| part.contains(text.as_str())),
            Query::Matches(field, regex) => entry.any_part(*field, |part| regex.is_match(part)),
            Query::Not(inner) => !inner.matches(entry),
            Query::All(all) => all.iter().all(|inner| inner.matches(entry)),
            Query::Any(any) => any.iter().any(|inner| inner.matches(entry)),
        }
    }
}

impl FromStr for Query {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Query, QueryError> {
        let typed: Vec<char> = text.chars().take(LONGEST + 1).collect();
        let parsed = match typed.len() {
            ..=LONGEST => tokens::split(&typed).and_then(|tokens| parse::parse(tokens, typed.len())),
            _ => Err(Mistake::new(LONGEST, format!("a query may be {LONGEST} characters long"))),
        };
        parsed.map_err(|Mistake { at, cause }| {
            let (start, end) = (at.saturating_sub(QUOTED), typed.len().min(at + QUOTED));
            let dots = |is_cut| if is_cut { "…" } else { "" };
            let (before, after) = (String::from_iter(&typed[start..at]), String::from_iter(&typed[at..end]));
            let excerpt = format!("{}{before}▶{after}{}", dots(start > 0), dots(end < typed.len()));
            QueryError { position: at + 1, cause, excerpt }
        })
    }
}

/// What is wrong with a query, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryError {
    /// In characters, from 1.
    pub position: usize,
    pub cause: String,
    /// The text around the mistake, with an arrow before it.
    pub excerpt: String,
}

impl fmt::Display for QueryError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, at character {}: {}", self.cause, self.position, self.excerpt)
    }
}

impl std::error::Error for QueryError {}

/// An error before it is given its excerpt. `at` is an index into the query's characters.
struct Mistake {
    at: usize,
    cause: String,
}

impl Mistake {
    fn new(at: usize, cause: impl Into<String>) -> Mistake {
        Mistake { at, cause: cause.into() }
    }
}
