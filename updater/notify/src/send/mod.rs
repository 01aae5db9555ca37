//! One attempt to hand a message over.

mod http;
mod mail;
mod signature;
mod web_push;

use std::time::Duration;

use shinchaku_records::Channel;
use shinchaku_shared::guard::Guard;
use shinchaku_shared::settings::Settings;
use shinchaku_store::notifications::Recipient;
use shinchaku_store::outbox::OutboxMessage;

pub(super) use self::mail::Account;
pub use self::signature::checked_secret;
pub use self::web_push::{check_push_keys, new_vapid_key, vapid_public_key};
use super::compose::one_line;

/// How long an attempt may take, unless the setting `TIMEOUT` is shorter.
const PATIENCE: Duration = Duration::from_secs(15);

/// Why an attempt failed.
#[derive(Debug)]
pub struct Undelivered {
    pub cause: String,
    pub(crate) fault: Fault,
    pub(crate) retry_after: Option<Duration>,
}

/// What a failure says about the recipient.
#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    /// The server did not answer.
    Unreached,
    /// It takes no message at present.
    Unavailable,
    /// It has had too many requests.
    RateLimited,
    /// It refused this message, and may yet take another.
    Message,
    /// It will never take one again.
    Gone,
    /// Some of a mail's addresses are to be tried again. These are the others, which are settled.
    SomeAddresses(Vec<String>),
}

impl Undelivered {
    fn new(fault: Fault, cause: impl ToString) -> Undelivered {
        Undelivered { cause: one_line(&cause.to_string(), 300), fault, retry_after: None }
    }

    fn unreached(cause: impl ToString) -> Undelivered {
        Undelivered::new(Fault::Unreached, cause)
    }
}

/// A mail counts as delivered even if some of its addresses refuse it for good. `Ok` then says which.
pub async fn send(
    recipient: &Recipient,
    outgoing: &OutboxMessage,
    settings: &Settings,
) -> Result<Option<String>, Undelivered> {
    // No redirect is followed, so the recipient's own host is the only one that is reached.
    let guard = if recipient.allow_private { Guard::open() } else { settings.allow_private.clone() };
    let attempt = async {
        match recipient.format {
            Channel::Mail => mail::send(&recipient.url, outgoing, &guard, settings).await,
            _ => http::send(recipient, outgoing, &guard, settings).await.map(|()| None),
        }
    };
    let answer = tokio::time::timeout(settings.timeout.min(PATIENCE), attempt).await;
    answer.unwrap_or_else(|_| Err(Undelivered::unreached("the server did not answer in time")))
}
