//! Tokens: making, listing and revoking them, and telling whose one is.

use sha2::{Digest, Sha256};
use shinchaku_records::{NewToken, Page, Paging, Scope, Token};
use shinchaku_store as store;
use subtle::ConstantTimeEq;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::folder::random_secret;
use crate::lookup::find;
use crate::options::checked_name;
use crate::paging::Window;

/// Makes a token easy to recognize, for people and for scanners of leaked secrets.
const PREFIX: &str = "shinchaku_";

/// Whose token came with a request.
#[derive(Clone, Debug)]
pub enum Caller {
    Admin,
    Holder(Token),
}

/// Making, revoking and recognizing tokens.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    context: &'a Context,
}

impl<'a> Tokens<'a> {
    pub fn new(context: &'a Context) -> Self {
        Tokens { context }
    }

    pub async fn list(self, paging: &Paging) -> Result<Page<Token>> {
        let window = Window::of(paging)?;
        let tokens =
            store::tokens::after(&mut self.context.store.read().await?, window.start(false), window.reach()).await?;
        Ok(window.page(tokens, |token| token.id.clone()))
    }

    /// Makes a token. Its secret is in this answer and nowhere else.
    pub async fn add(self, new: NewToken) -> Result<Token> {
        let name = checked_name("name", new.name.as_deref().unwrap_or_default())?;
        match new.scope {
            Scope::Reader if name.is_none() => return Err(Error::invalid("name: a reader token needs its reader's")),
            Scope::Reader => {}
            _ if new.may_subscribe => return Err(Error::invalid("may_subscribe: only a reader token takes it")),
            _ => {}
        }
        let (secret, source) = (format!("{PREFIX}{}", random_secret()?), new.source.filter(|text| !text.is_empty()));
        let source = match (new.scope, source) {
            (Scope::Push, Some(text)) => Some(find(&mut self.context.store.read().await?, &text).await?.id),
            (Scope::Push, None) => return Err(Error::invalid("source: a push token needs the one that it pushes to")),
            (scope, Some(_)) => return Err(Error::invalid(format!("source: a {scope} token is not tied to one"))),
            (_, None) => None,
        };
        let mut tx = self.context.store.write().await?;
        if let Some(id) = source {
            store::sources::get(&mut tx, id).await?.ok_or_else(|| Error::not_found("the source has been removed"))?;
        }
        let token = store::tokens::add(&mut tx, name, new.scope, source, new.may_subscribe, hash(&secret)).await?;
        tx.commit().await?;
        Ok(Token { token: Some(secret), ..token })
    }

    pub async fn revoke(self, id: &str) -> Result<Token> {
        // What was given may be the secret itself, so it is not repeated.
        let unknown = || Error::not_found("no token has that id; `shinchaku token list` shows them");
        let id = id.parse().map_err(|_| unknown())?;
        let mut tx = self.context.store.write().await?;
        let token = store::tokens::delete(&mut tx, id).await?;
        tx.commit().await?;
        token.ok_or_else(unknown)
    }

    /// `None` for a token that was never made, or has been revoked.
    pub async fn caller(self, secret: &str) -> Result<Option<Caller>> {
        if bool::from(hash(secret).ct_eq(&hash(&self.context.token))) {
            return Ok(Some(Caller::Admin));
        }
        if !secret.starts_with(PREFIX) {
            return Ok(None);
        }
        Ok(store::tokens::by_hash(&mut self.context.store.read().await?, hash(secret)).await?.map(Caller::Holder))
    }

    /// `None` once it has been revoked.
    pub async fn by_id(self, id: i64) -> Result<Option<Token>> {
        Ok(store::tokens::get(&mut self.context.store.read().await?, id).await?)
    }

    /// Whether an id, a URL or a name stands for the one source that a token may push to.
    pub async fn is_source_of(self, token: &Token, text: &str) -> Result<bool> {
        match find(&mut self.context.store.read().await?, text).await {
            Err(error) if error.is_outage() => Err(error),
            found => Ok(found.is_ok_and(|source| Some(source.id) == token.source)),
        }
    }
}

/// A secret is random and long, so a fast hash without salt is enough.
fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
