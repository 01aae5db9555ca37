//! Giving push sources their mail addresses.

use shinchaku_shared::ids::SourceId;
use shinchaku_store::{Tx, mailboxes};

use crate::error::Result;
use crate::folder::random_secret;

/// In hex digits, so 128 random bits.
const MAILBOX_LENGTH: usize = 32;

/// Gives each source a new address in place of any that it has. Does nothing unless mail has been switched on.
pub(crate) async fn assign(tx: &mut Tx, sources: Vec<SourceId>) -> Result<()> {
    if sources.is_empty() || mailboxes::domain(tx).await?.is_none() {
        return Ok(());
    }
    let mailbox = |source| Ok((source, random_secret()?[..MAILBOX_LENGTH].to_owned()));
    let assigned = sources.into_iter().map(mailbox).collect::<Result<_>>()?;
    Ok(mailboxes::put(tx, assigned).await?)
}
