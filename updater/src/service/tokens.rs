//! Tokens: making, listing and revoking them, and telling whose one is.

use sha2::{Digest, Sha256};
use shinchaku_records::{NewToken, Page, Paging, Scope, Token};
use subtle::ConstantTimeEq;

use super::paging::Window;
use super::sources::{checked_name, find};
use super::{Error, Result, Updater};

/// Makes a token easy to recognize, for people and for scanners of leaked secrets.
const PREFIX: &str = "shinchaku_";

/// Whose token came with a request.
#[derive(Clone, Debug)]
pub(crate) enum Caller {
    Admin,
    Holder(Token),
}

impl Updater {
    pub(crate) async fn tokens(&self, paging: &Paging) -> Result<Page<Token>> {
        let window = Window::of(paging)?;
        let tokens = self.store.read().await?.tokens_after(window.start(false), window.reach()).await?;
        Ok(window.page(tokens, |token| token.id.clone()))
    }

    /// Makes a token. Its secret is in this answer and nowhere else.
    pub(crate) async fn add_token(&self, new: NewToken) -> Result<Token> {
        let name = checked_name("name", new.name.as_deref().unwrap_or_default())?;
        let (secret, source) = (format!("{PREFIX}{}", random_secret()?), new.source.filter(|text| !text.is_empty()));
        let source = match (new.scope, source) {
            (Scope::Push, Some(text)) => Some(find(&mut self.store.read().await?, &text).await?.id),
            (Scope::Push, None) => return Err(Error::invalid("source: a push token needs the one that it pushes to")),
            (scope, Some(_)) => return Err(Error::invalid(format!("source: a {scope} token is not tied to one"))),
            (_, None) => None,
        };
        let mut tx = self.store.write().await?;
        if let Some(id) = source {
            tx.source(id).await?.ok_or_else(|| Error::not_found("the source has been removed"))?;
        }
        let token = tx.add_token(name, new.scope, source, hash(&secret)).await?;
        tx.commit().await?;
        Ok(Token { token: Some(secret), ..token })
    }

    pub(crate) async fn revoke_token(&self, id: &str) -> Result<Token> {
        // What was given may be the secret itself, so it is not repeated.
        let unknown = || Error::not_found("no token has that id; `shinchaku token list` shows them");
        let id = id.parse().map_err(|_| unknown())?;
        let mut tx = self.store.write().await?;
        let token = tx.delete_token(id).await?;
        tx.commit().await?;
        token.ok_or_else(unknown)
    }

    /// `None` for a token that was never made, or has been revoked.
    pub(crate) async fn caller(&self, secret: &str) -> Result<Option<Caller>> {
        if bool::from(hash(secret).ct_eq(&hash(&self.token))) {
            return Ok(Some(Caller::Admin));
        }
        if !secret.starts_with(PREFIX) {
            return Ok(None);
        }
        Ok(self.store.read().await?.token_with(hash(secret)).await?.map(Caller::Holder))
    }

    /// Whether an id, a URL or a name stands for the one source that a token may push to.
    pub(crate) async fn is_source_of(&self, token: &Token, text: &str) -> Result<bool> {
        match find(&mut self.store.read().await?, text).await {
            Err(error) if error.is_outage() => Err(error),
            found => Ok(found.is_ok_and(|source| Some(source.id) == token.source)),
        }
    }
}

pub(super) fn random_secret() -> Result<String> {
    crate::folder::random_key().map_err(Error::internal)
}

/// A secret is random and long, so a fast hash without salt is enough.
fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
