//! One attempt to hand a letter over.

mod http;
mod mail;
mod signature;

use std::time::Duration;

use shinchaku_records::Channel;
use shinchaku_shared::guard::Guard;
use shinchaku_shared::settings::Settings;

pub(super) use self::mail::Account;
pub(crate) use self::signature::checked_secret;
use super::compose::one_line;
use crate::store::{Letter, Recipient};

/// How long an attempt may take, unless the setting `TIMEOUT` is shorter.
const PATIENCE: Duration = Duration::from_secs(15);

/// Why an attempt failed.
#[derive(Debug)]
pub(crate) struct Undelivered {
    pub cause: String,
    /// Whether the server was reached and said no, so that it may yet take another letter.
    pub refused: bool,
    pub retry_after: Option<Duration>,
}

impl Undelivered {
    fn unreached(cause: impl ToString) -> Undelivered {
        Undelivered { cause: one_line(&cause.to_string(), 300), refused: false, retry_after: None }
    }

    fn refused(cause: impl ToString) -> Undelivered {
        Undelivered { refused: true, ..Undelivered::unreached(cause) }
    }
}

pub(crate) async fn send(recipient: &Recipient, letter: &Letter, settings: &Settings) -> Result<(), Undelivered> {
    // No redirect is followed, so the recipient's own host is the only one that is reached.
    let guard = if recipient.allow_private { Guard::open() } else { settings.allow_private.clone() };
    let attempt = async {
        match recipient.format {
            Channel::Mail => mail::send(&recipient.url, letter, &guard).await,
            _ => http::send(recipient, letter, &guard, settings).await,
        }
    };
    let answer = tokio::time::timeout(settings.timeout.min(PATIENCE), attempt).await;
    answer.unwrap_or_else(|_| Err(Undelivered::unreached("the server did not answer in time")))
}
