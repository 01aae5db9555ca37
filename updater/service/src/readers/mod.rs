//! Readers: people who read, mark, star and pin, each with subscriptions of their own.

mod entries;
mod lookups;
mod roster;
mod subscribe;
mod subscriptions;

pub use lookups::Lookups;
pub use roster::Readers;
use shinchaku_records::{Scope, Token};

use crate::context::Context;

/// Who is reading.
#[derive(Clone, Debug, PartialEq)]
pub struct ReaderIdentity {
    pub name: String,
    /// Whether it may add sources that are not watched yet.
    pub may_subscribe: bool,
}

impl ReaderIdentity {
    /// `None` unless it is a reader token.
    pub fn of(token: Token) -> Option<ReaderIdentity> {
        let name = token.name.filter(|_| token.scope == Scope::Reader)?;
        Some(ReaderIdentity { name, may_subscribe: token.may_subscribe })
    }
}

/// What one reader does. It reaches only the sources that are shared with that reader.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    context: &'a Context,
    reader: &'a ReaderIdentity,
}

impl<'a> Reading<'a> {
    pub fn new(context: &'a Context, reader: &'a ReaderIdentity) -> Self {
        Reading { context, reader }
    }
}
