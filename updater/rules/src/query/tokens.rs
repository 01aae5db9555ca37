//! Splitting a query into tokens. Full-width signs and typographic quotes count as their ASCII forms.

use unicode_normalization::UnicodeNormalization;

use super::{Field, Mistake};
use crate::folding::fold;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A word or a phrase, folded.
    Text(String),
    Regex(String),
    Field(Field),
    Open,
    Close,
    And,
    Or,
    Not,
}

const FIELDS: [(&str, Field); 3] = [("title:", Field::Title), ("link:", Field::Link), ("author:", Field::Author)];

/// Each token, with the index of its first character.
pub(super) fn split(typed: &[char]) -> Result<Vec<(usize, Token)>, Mistake> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while at < typed.len() {
        if typed[at].is_whitespace() {
            at += 1;
            continue;
        }
        let (token, length) = first_token(&typed[at..]).map_err(|cause| Mistake::new(at, cause))?;
        tokens.push((at, token));
        at += length;
    }
    Ok(tokens)
}

/// The token that `rest` begins with, and how many characters it takes.
fn first_token(rest: &[char]) -> Result<(Token, usize), &'static str> {
    let is_followed = rest.get(1).is_some_and(|next| !next.is_whitespace());
    match sign(rest[0]) {
        '(' => Ok((Token::Open, 1)),
        ')' => Ok((Token::Close, 1)),
        '"' => phrase(rest, '"'),
        '「' => phrase(rest, '」'),
        '『' => phrase(rest, '』'),
        '-' if is_followed => Ok((Token::Not, 1)),
        '-' => Err("a minus must stand right before what it leaves out; to look for a dash, put it in quotes"),
        '/' if is_followed => regex(rest),
        _ => Ok(field(rest).unwrap_or_else(|| word(rest))),
    }
}

/// The ASCII sign that a character stands for, or the character itself.
fn sign(character: char) -> char {
    match character {
        '“' | '”' | '„' | '″' | '〝' | '〞' | '〟' => '"',
        // With Japanese input switched on, the minus key types the long vowel mark, which never begins a word.
        '−' | '–' | '‐' | 'ー' => '-',
        '（' | '）' | '＂' | '－' | '／' | '｢' | '｣' => character.nfkc().next().unwrap_or(character),
        _ => character,
    }
}

fn phrase(rest: &[char], closing: char) -> Result<(Token, usize), &'static str> {
    let length = rest[1..].iter().position(|next| sign(*next) == closing).ok_or("this quote is never closed")?;
    match fold(&String::from_iter(&rest[1..=length])) {
        text if text.is_empty() => Err("there is nothing between these quotes"),
        text => Ok((Token::Text(text), length + 2)),
    }
}

fn regex(rest: &[char]) -> Result<(Token, usize), &'static str> {
    let ends_token = |next: Option<&char>| next.is_none_or(|next| next.is_whitespace() || sign(*next) == ')');
    let mut at = 1;
    while let Some(character) = rest.get(at) {
        match sign(*character) {
            '\\' => at += 2,
            '/' if ends_token(rest.get(at + 1)) => return Ok((Token::Regex(String::from_iter(&rest[1..at])), at + 1)),
            _ => at += 1,
        }
    }
    Err("this regular expression has no closing slash; to look for a path, put it in quotes")
}

fn field(rest: &[char]) -> Option<(Token, usize)> {
    let begins = |name: &str| rest.get(..name.len()).is_some_and(|start| fold(&String::from_iter(start)) == name);
    FIELDS.iter().find(|(name, _)| begins(name)).map(|(name, field)| (Token::Field(*field), name.len()))
}

fn word(rest: &[char]) -> (Token, usize) {
    let length =
        rest.iter().take_while(|next| !next.is_whitespace() && !matches!(sign(**next), '(' | ')' | '"')).count();
    let word: String = rest[..length].iter().copied().nfkc().collect();
    let token = match word.as_str() {
        "AND" => Token::And,
        "OR" => Token::Or,
        "NOT" => Token::Not,
        _ => Token::Text(fold(&word)),
    };
    (token, length)
}
