//! From tokens to a query. `NOT` binds tightest, then `AND`, then `OR`.

use std::iter::Peekable;

use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::tokens::Token;
use super::{Field, Mistake, Query};

const DEEPEST: usize = 32;
const MOST_REGEXES: usize = 16;
/// In bytes, once it is compiled.
const LARGEST_REGEX: usize = 2 << 20;

struct Parser {
    tokens: Peekable<std::vec::IntoIter<(usize, Token)>>,
    /// The length of the query: where a missing token is reported.
    end: usize,
    regexes: usize,
}

/// What a term takes over from those around it.
#[derive(Clone, Copy)]
struct Scope {
    field: Field,
    depth: usize,
}

pub(super) fn parse(tokens: Vec<(usize, Token)>, end: usize) -> Result<Query, Mistake> {
    if tokens.is_empty() {
        return Err(Mistake::new(0, "the query is empty"));
    }
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), end, regexes: 0 };
    let query = parser.alternatives(Scope { field: Field::Text, depth: 0 })?;
    parser.tokens.next().map_or(Ok(query), |(at, _)| Err(Mistake::new(at, "this parenthesis was never opened")))
}

impl Parser {
    fn skip(&mut self, wanted: &Token) -> bool {
        self.tokens.next_if(|(_, token)| token == wanted).is_some()
    }

    fn alternatives(&mut self, scope: Scope) -> Result<Query, Mistake> {
        let mut any = vec![self.conjunction(scope)?];
        while self.skip(&Token::Or) {
            any.push(self.conjunction(scope)?);
        }
        Ok(Query::Any(any))
    }

    fn conjunction(&mut self, scope: Scope) -> Result<Query, Mistake> {
        let mut all = vec![self.term(scope)?];
        while self.tokens.peek().is_some_and(|(_, token)| !matches!(token, Token::Or | Token::Close)) {
            self.skip(&Token::And);
            all.push(self.term(scope)?);
        }
        Ok(Query::All(all))
    }

    fn term(&mut self, scope: Scope) -> Result<Query, Mistake> {
        let missing = |at| Mistake::new(at, "a word or a phrase is missing");
        let (at, token) = self.tokens.next().ok_or_else(|| missing(self.end))?;
        if scope.depth > DEEPEST {
            return Err(Mistake::new(at, format!("a query may be nested {DEEPEST} deep")));
        }
        let inner = Scope { depth: scope.depth + 1, ..scope };
        match token {
            Token::Text(text) => Ok(Query::Contains(scope.field, text)),
            Token::Regex(pattern) => {
                let regex = self.regex(&pattern).map_err(|cause| Mistake::new(at, cause))?;
                Ok(Query::Matches(scope.field, regex))
            }
            Token::Field(field) => self.term(Scope { field, ..inner }),
            Token::Not => Ok(Query::Not(Box::new(self.term(inner)?))),
            Token::Open => {
                let group = self.alternatives(inner)?;
                self.skip(&Token::Close).then_some(group).ok_or(Mistake::new(at, "this parenthesis is never closed"))
            }
            Token::And | Token::Or | Token::Close => Err(missing(at)),
        }
    }

    fn regex(&mut self, pattern: &str) -> Result<Regex, String> {
        self.regexes += 1;
        if self.regexes > MOST_REGEXES {
            return Err(format!("a query may have {MOST_REGEXES} regular expressions"));
        }
        let built = RegexBuilder::new(&fold_width(pattern)).case_insensitive(true).size_limit(LARGEST_REGEX).build();
        built.map_err(|error| {
            // The library draws the pattern over several lines, and names the cause on the last.
            let told = error.to_string();
            let cause = told.lines().last().unwrap_or_default().trim_start_matches("error: ").trim_end_matches('.');
            format!("this regular expression cannot be used ({cause})")
        })
    }
}

/// The pattern with the widths of folded text. A full-width sign stays a literal, and does not become an operator.
fn fold_width(pattern: &str) -> String {
    let characters: Vec<char> = pattern.chars().collect();
    let fold_run = |run: &[char]| match run[0].is_ascii() {
        true => String::from_iter(run),
        false => regex::escape(&run.iter().copied().nfkc().collect::<String>()),
    };
    characters.chunk_by(|one, next| one.is_ascii() == next.is_ascii()).map(fold_run).collect()
}
